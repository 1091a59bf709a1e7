#include "HeterogeneousCore/Jit/src/analysis/Arguments.h"

#include <cstring>

#include "HeterogeneousCore/Jit/src/Program.h"
#include "HeterogeneousCore/Launch/interface/detail/BatchRecorder.h"

namespace sluice::detail {
  namespace {

    std::string describe_fault(char const* messages, std::int64_t number) {
      std::string_view rest(messages);
      for (; number > 0; --number) rest.remove_prefix(rest.find(Arguments::fault_separator) + 1);
      return std::string(rest.substr(0, rest.find(Arguments::fault_separator)));
    }

    /// Lays the arguments out for one event, or for a batch that is recorded once.
    class Packer {
     public:
      Packer(Recorder& recorder, Arguments::Given const& given)
          : recorder_(recorder),
            once_(recorder.once()),
            given_(given),
            is_spread_(once_ && !recorder.stream().device().capabilities().is_host) {}

      void pack(Arguments::Argument const& argument, std::uint64_t* words) {
        switch (argument.kind) {
          case ArgumentKind::rows: {
            auto const sizes = sizes_of(argument.table);
            words[0] = bits_of(sizes.offsets);
            words[1] = sizes.capacity;
            return;
          }
          case ArgumentKind::count:
            return pack_addresses(count_of(given_.tables[argument.table].size), words);
          case ArgumentKind::column:
            *words = bits_of(column(argument));
            return;
          case ArgumentKind::number:
            *words = argument.value;
            return;
          case ArgumentKind::spread:
            *words = is_spread_ ? 1 : 0;
            return;
          case ArgumentKind::scratch:
            *words = bits_of(scratch(argument));
            return;
          case ArgumentKind::sums:
            return pack_addresses(given_.sums, words);
          case ArgumentKind::verdict:
            return pack_addresses(given_.verdict, words);
          case ArgumentKind::check:
            return pack_addresses(check.emplace(recorder_.open_check()), words);
        }
      }

      std::optional<CellAddress> check;

     private:
      static std::uint64_t bits_of(void const* address) { return reinterpret_cast<std::uintptr_t>(address); }

      Sizes sizes_of(int table) const {
        auto const capacity = capacity_of(given_.tables[table].size);
        return once_ ? once_->on_device(Extent(capacity)) : capacity.sizes();
      }

      void pack_addresses(CellAddress address, std::uint64_t* words) const {
        auto const all = once_ ? once_->on_device(address) : Addresses{static_cast<std::byte*>(address.pointer)};
        words[0] = bits_of(all.base);
        words[1] = bits_of(all.offsets);
        words[2] = all.stride;
      }

      /// The kernel finds all cells from the first, so the events' rows must lie back to back.
      void const* column(Arguments::Argument const& argument) const {
        auto const& table = given_.tables[argument.table];
        auto const& [type, shape, cells, links] = table.columns[argument.value];
        if (!once_) return cells.pointer;
        auto const all = cells.batch() ? cells.batch()->on_host : Addresses{static_cast<std::byte*>(cells.pointer)};
        auto const rows = shape == ColumnShape::scalar ? Sizes{nullptr, {}, 1} : capacity_of(table.size).sizes();
        auto const bytes = static_cast<std::int64_t>(size_of(type)) * (rows.offsets ? 1 : rows.capacity);
        if (rows.capacity > 0 && (all.offsets != rows.offsets || all.stride != bytes))
          once_->give_up("the rows of one of its inputs do not lie back to back", false);
        return all.base;
      }

      void* scratch(Arguments::Argument const& argument) const {
        std::size_t cells = 0;
        for (int const table : argument.bound) {
          auto const rows = capacity_of(given_.tables[table].size);
          cells += !is_spread_      ? rows.largest()
                   : rows.offsets() ? rows.offsets()->total()
                                    : std::int64_t{once_->events()} * rows.largest();
        }
        return recorder_.scratch(cells * argument.value, argument.value);
      }

      Recorder& recorder_;
      BatchRecorder* once_;
      Arguments::Given const& given_;
      bool is_spread_;
    };

    template <class Head>
    struct PackedRow {
      Head head;
      std::array<std::uint64_t, most_words + 1> words;
    };
  }  // namespace

  std::size_t Arguments::place_of(Argument const& argument, std::size_t words) {
    auto const [known, is_new] = places_.try_emplace(argument, words_);
    if (is_new) words_ += words;
    return known->second;
  }

  std::string Arguments::word(Argument const& argument) { return fmt::format("words[{}]", place_of(argument, 1)); }

  std::string Arguments::rows(int table) {
    return fmt::format("EventRows::at(words + {}, event, end)", place_of({ArgumentKind::rows, table}, 2));
  }

  std::string Arguments::cells(Argument const& argument, std::string_view type) {
    return fmt::format("event_cells<{}>(words + {}, event)", type, place_of(argument, 3));
  }

  std::string Arguments::sums() { return fmt::format("words + {}", place_of({ArgumentKind::sums}, 3)); }

  void Arguments::launch(Launcher& launcher, JitKernel const& kernel, Given const& given, char const* faults) const {
    auto& recorder = recorder_of(launcher);
    auto const& code = code_of(kernel, launcher.device());
    Packer packer(recorder, given);
    auto const packed = [&]<class Head>(Head head) {
      PackedRow<Head> row{head, {}};
      for (auto const& [argument, place] : places_) packer.pack(argument, &row.words[place]);
      return row;
    };
    recorder.keep(code);
    if (auto* const once = recorder.once()) {
      auto row = packed(Segments{});
      once->launch(*code->segmented, 1, &row, {nullptr, false});
    } else {
      auto const row = packed(Extent(1));
      recorder.launch(*code, &row);
    }
    if (packer.check) recorder.settle_check(*packer.check, faults, describe_fault);
  }
}  // namespace sluice::detail
