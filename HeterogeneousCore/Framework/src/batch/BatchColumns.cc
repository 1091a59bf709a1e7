// A `BatchContext`'s products as whole columns.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Framework/interface/BatchContext.h"
#include "HeterogeneousCore/Framework/src/batch/JoinedTable.h"
#include "HeterogeneousCore/Framework/src/batch/LaneContext.h"
#include "HeterogeneousCore/Framework/src/products/Carry.h"
#include "HeterogeneousCore/Launch/interface/detail/BatchRecorder.h"

namespace sluice {
  namespace {
    detail::Cells cells_in(detail::Port const& port, std::size_t place) {
      return {port.type.identity ? nullptr : &port.type.columns[place], port.type};
    }

    /// The offsets of an input whose columns hold just the rows of the batch's events; else null.
    detail::Offsets const* dense_offsets(detail::Batch& batch, detail::InputPort const& input) {
      auto& store = batch.store;
      if (!batch.status.has_all(batch.stage()) || !store.has_columns(input.product) || store.has_counts(input.product))
        return nullptr;
      auto const* const offsets = store.offsets(input.product);
      for (std::size_t i = 0; i < input.slots.size(); ++i) {
        auto const column = store.column(input.slots[i]);
        bool const has_rows = cells_in(input, i).shape == ColumnShape::rows;
        if (!column || (has_rows ? column->offsets != offsets : input.chosen_columns != nullptr)) return nullptr;
      }
      auto const has_same_rows = [&](int other) {
        return store.has_columns(other) && !store.has_counts(other) && store.offsets(other) == offsets;
      };
      return std::ranges::all_of(input.joined_products, has_same_rows) ? offsets : nullptr;
    }

    detail::Offsets const& copy_offsets(detail::Recorder& recorder, detail::OutputPort const& output,
                                        std::span<Index const> offsets) {
      try {
        return recorder.batch().copy_offsets(offsets);
      } catch (OutOfMemory const&) {
        throw;
      } catch (Error const& error) {
        throw Error("product '{}': {}", output.name, error.what());
      }
    }

    /// One column from each event's piece of it, with zeros for one that is null. Pieces that already lie back to back
    /// are not copied.
    template <class Piece>
    void* join_pieces(detail::Recorder& recorder, Side side, Index events, std::size_t alignment, Piece piece) {
      std::byte const* start = nullptr;
      std::size_t first_bytes = 0;
      std::size_t total = 0;
      bool is_contiguous = true;
      for (Index event = 0; event < events; ++event) {
        auto const [cells, bytes] = piece(event);
        if (bytes == 0) continue;
        if (total == 0) std::tie(start, first_bytes) = std::pair(cells, bytes);
        is_contiguous &=
            cells && reinterpret_cast<std::uintptr_t>(cells) == reinterpret_cast<std::uintptr_t>(start) + total;
        total += bytes;
      }
      // CUDA refuses a copy across two blocks, even where they touch.
      if (auto const device = recorder.stream().device();
          is_contiguous && total > first_bytes && device.capabilities().runs_device_code) {
        is_contiguous = total <= device.impl().bytes_to_end_of_block(start);
      }
      if (is_contiguous) return const_cast<std::byte*>(start);
      auto* const joined = static_cast<std::byte*>(side == Side::host ? recorder.staging(total, alignment)
                                                                      : recorder.batch_memory().take(total, alignment));
      auto* to = joined;
      for (Index event = 0; event < events; ++event) {
        auto [cells, bytes] = piece(event);
        if (bytes == 0) continue;
        if (!cells) cells = static_cast<std::byte const*>(std::memset(recorder.staging(bytes, alignment), 0, bytes));
        if (side == Side::host) {
          std::copy_n(cells, bytes, to);
        } else {
          recorder.begin_event(event);
          recorder.copy(to, cells, bytes);
        }
        to += bytes;
      }
      return joined;
    }
  }  // namespace

  std::span<Index const> BatchContext::rows_of(int product) {
    auto& known = rows_[product];
    if (!known.empty()) return known;
    auto& batch = lane_->batch;
    bool const is_dense = size() == batch.size() && batch.status.has_all(batch.stage()) &&
                          store().has_columns(product) && !store().has_counts(product);
    if (auto const* const dense = is_dense ? store().offsets(product) : nullptr)
      return known = {dense->on_host, dense->on_host + size() + 1};
    auto const offsets = pinned<Index>(size() + 1);
    offsets[0] = 0;
    for (Index event = first_; event < end_; ++event) {
      bool const has_rows = batch.is_present(event) && store().is_made(product, event);
      offsets[event - first_ + 1] =
          checked_size(std::int64_t{offsets[event - first_]} + (has_rows ? store().rows(product, event) : 0));
    }
    return known = {offsets.begin(), offsets.end()};
  }

  void* BatchContext::joined_column(int product, int slot, Side side, std::size_t cell_bytes, std::size_t alignment,
                                    bool is_scalar) {
    auto const offsets = rows_of(product);
    if (auto const column = store().column(slot);
        column && column->offsets && column->offsets->on_host == offsets.data())
      return store().address(slot, 0);
    auto& batch = lane_->batch;
    batch.begin_section();
    return join_pieces(recorder(), side, size(), alignment, [&](Index event) {
      bool const is_there = batch.is_present(first_ + event) && store().is_made(product, first_ + event);
      return std::pair(static_cast<std::byte const*>(is_there ? store().address(slot, first_ + event) : nullptr),
                       cell_bytes * (is_scalar ? 1 : offsets[event + 1] - offsets[event]));
    });
  }

  Table BatchContext::get(JoinedInput const& input, std::size_t column) {
    struct Kept {
      Schema schema;
      void const* cells = nullptr;
      std::vector<Index> one_each = {};
      std::vector<std::string> texts = {};
      std::vector<std::string_view> views = {};
    };
    auto const kept = std::make_shared<Kept>(Schema{input.schema().at(column)});
    kept_.push_back(kept);
    int const product = input.column_products[column];
    auto offsets = rows_of(product);
    if (auto const cells = cells_in(input, column); cells.shape != ColumnShape::links) {
      kept->cells = joined_column(product, input.slots[column], Side::host, cells.bytes, cells.alignment,
                                  input.is_scalar(column));
    } else {
      for (Index event = 0; event < size(); ++event) {
        if (offsets[event + 1] == offsets[event]) continue;
        detail::append_links_as_text(store(), product, input.slots[column], first_ + event, kept->texts);
      }
      kept->views.assign(kept->texts.begin(), kept->texts.end());
      kept->cells = kept->views.data();
    }
    if (input.is_scalar(column)) {
      kept->one_each.resize(size() + 1);
      std::iota(kept->one_each.begin(), kept->one_each.end(), 0);
      offsets = kept->one_each;
    }
    return {kept->schema, offsets, {&kept->cells, 1}};
  }

  BatchContext::Columns const& BatchContext::columns_of(detail::InputPort const& input) {
    if (auto const known = std::ranges::find(inputs_, &input, &Columns::input); known != inputs_.end()) return *known;
    auto& batch = lane_->batch;
    Columns flat{&input, {}, {}};
    if (auto const* const dense = size() == batch.size() ? dense_offsets(batch, input) : nullptr) {
      flat.offsets = {dense->on_host, dense->on_host + size() + 1};
      for (int const slot : input.slots) flat.columns.push_back(store().address(slot, 0));
      return inputs_.emplace_back(std::move(flat));
    }

    std::vector<void const*> joined(input.chosen_columns ? size() * input.slots.size() : 0);
    if (input.chosen_columns) {
      each([&](ScopedContext& ctx) {
        auto const table = ctx.get(static_cast<JoinedInput const&>(input));
        for (std::size_t i = 0; i < input.slots.size(); ++i) joined[i * size() + ctx.index() - first_] = table.data(i);
      });
    }
    flat.offsets = rows_of(input.product);
    for (std::size_t i = 0; i < input.slots.size(); ++i) {
      if (!input.chosen_columns) {
        auto const cells = cells_in(input, i);
        flat.columns.push_back(joined_column(input.product, input.slots[i], input.side, cells.bytes, cells.alignment,
                                             cells.shape == ColumnShape::scalar));
        continue;
      }
      auto const bytes = size_of(static_cast<JoinedInput const&>(input).schema()[i].type);
      flat.columns.push_back(join_pieces(recorder(), Side::host, size(), bytes, [&](Index event) {
        return std::pair(static_cast<std::byte const*>(joined[i * size() + event]),
                         bytes * (flat.offsets[event + 1] - flat.offsets[event]));
      }));
    }
    batch.begin_section();
    return inputs_.emplace_back(std::move(flat));
  }

  Table BatchContext::get(JoinedInput const& input) {
    auto const& flat = columns_of(input);
    return {input.schema(), flat.offsets, {const_cast<void const* const*>(flat.columns.data()), flat.columns.size()}};
  }

  BatchContext::SharedColumn BatchContext::share(detail::InputPort const& input, std::size_t column) {
    auto const& flat = columns_of(input);
    auto const cells = cells_in(input, column);
    auto const bytes = cells.bytes * (cells.shape == ColumnShape::scalar ? size() : flat.offsets.back());
    void* const first = flat.columns[column];
    if (bytes == 0) return {};
    for (auto* const arena : {&store().arena(input.slots[column]), &recorder().batch_memory(), &recorder().staged()}) {
      if (auto owner = arena->lend(first)) return {first, std::move(owner)};
    }
    // Conditions, and what was adopted or lent, go when they please.
    auto& arena = input.side == Side::host ? recorder().staged() : recorder().batch_memory();
    void* const copy = arena.take(bytes, cells.alignment);
    input.side == Side::host ? static_cast<void>(std::memcpy(copy, first, bytes)) : recorder().copy(copy, first, bytes);
    return {copy, arena.lend(copy)};
  }

  void BatchContext::copy_in(detail::OutputPort const& output, void* column, void const* from, std::size_t bytes,
                             std::shared_ptr<void> owner) {
    if (bytes == 0) return;
    if (output.side == Side::host) return static_cast<void>(std::memcpy(column, from, bytes));
    store().keep(std::move(owner));
    recorder().copy(column, from, bytes);
  }

  std::span<void* const> BatchContext::make_columns(detail::OutputPort const& output, std::span<Index const> offsets) {
    auto& once = recorder().batch();
    // A module that keeps its input's rows shares their offsets, so that later launches can range over both as one.
    auto const* shared = offsets.empty() ? nullptr : once.find_offsets(offsets.data());
    if (!shared || std::ssize(offsets) != size() + 1) shared = &copy_offsets(recorder(), output, offsets);
    return allocate_columns(output, Capacity(once.extent(shared, 0)));
  }

  std::span<void* const> BatchContext::make_single_rows(OpenOutput const& output) {
    return allocate_columns(output, 1);
  }

  std::span<void* const> BatchContext::allocate_columns(detail::OutputPort const& output, Capacity rows) {
    store().declare(output, detail::all_events, rows);
    made_.clear();
    for (std::size_t i = 0; i < output.slots.size(); ++i) {
      auto const cells = cells_in(output, i);
      made_.push_back(store().allocate_column(output.slots[i], detail::cells_of(cells.shape, rows, 0), cells.bytes,
                                              cells.alignment));
    }
    return made_;
  }

  void BatchContext::lend(detail::OutputPort const& output, std::span<Index const> offsets,
                          std::span<void const* const> columns) {
    require_kind("source", "lend");
    detail::require_lendable(output, columns.size());
    auto const& own = copy_offsets(recorder(), output, offsets);
    store().declare(output, detail::all_events, recorder().batch().extent(&own, 0));
    for (std::size_t i = 0; i < columns.size(); ++i) {
      auto const cells = cells_in(output, i);
      bool const has_rows = cells.shape == ColumnShape::rows;
      auto* const first =
          static_cast<std::byte*>(const_cast<void*>(columns[i])) + (has_rows ? offsets.front() * cells.bytes : 0);
      store().put_column(output.slots[i],
                         {{first, has_rows ? own.on_host : nullptr, static_cast<std::int64_t>(cells.bytes)},
                          has_rows ? &own : nullptr,
                          (has_rows ? own.total() : size()) * cells.bytes});
    }
  }

  void BatchContext::lend_single_rows(OpenOutput const& output, std::span<void const* const> columns) {
    require_kind("source", "lend");
    detail::require_lendable(output, columns.size());
    store().declare(output, detail::all_events, 1);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      auto const bytes = cells_in(output, i).bytes;
      auto* const first = static_cast<std::byte*>(const_cast<void*>(columns[i]));
      store().put_column(output.slots[i],
                         {{first, nullptr, static_cast<std::int64_t>(bytes)}, nullptr, size() * bytes});
    }
  }
}  // namespace sluice
