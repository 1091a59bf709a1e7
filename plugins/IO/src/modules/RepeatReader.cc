#include <algorithm>
#include <numeric>

#include "HeterogeneousCore/Framework/interface/BatchContext.h"
#include "HeterogeneousCore/Framework/interface/Registration.h"
#include "HeterogeneousCore/Memory/interface/Buffer.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "plugins/IO/src/modules/FileSource.h"

namespace sluice::io {
  namespace {
    // A batch is one stretch of memory. So a short input is stored several times over, and a batch ends at the end of
    // that store.
    constexpr std::size_t enough_bytes_for_device = std::size_t{64} << 20;
    constexpr std::size_t enough_bytes_for_host = std::size_t{256} << 10;
    constexpr std::size_t enough_events = std::size_t{1} << 18;

    class RepeatReader final : public FileSource {
     public:
      RepeatReader() : FileSource(false) {}

      void open(JobInfo const& job) override {
        auto const reader = open_files({}, false);
        for (std::uint64_t left = job.events.value_or(SIZE_MAX); left > 0;) {
          if (parsed_.emplace_back(reader->read_all(left)).size() == 0) break;
          left -= parsed_.back().size();
          originals_ += parsed_.back().size();
        }
        total_ = job.events.value_or(originals_);
        if (originals_ == 0 && total_ > 0 && !interrupted()) throw Error("the input has no events to repeat");
        if (originals_ == 0) return;
        lay_out(job.device.capabilities().is_host ? enough_bytes_for_host : enough_bytes_for_device);
        for (std::size_t table = 0; table < tables().size(); ++table) store(table, job.device);
        // Text cells point into the parsed blocks.
        auto const has_text = [](ReadTable const& table) {
          return std::ranges::count(table.columns, ColumnType::text, &Column::type) > 0;
        };
        if (std::ranges::none_of(read_tables(), has_text)) parsed_.clear();
      }

      std::unique_ptr<Claim> claim(ClaimLimits limits) override {
        if (claimed_ == total_ || ids_.empty()) return nullptr;
        auto const first = claimed_ % ids_.size();
        auto const fitting =
            std::ranges::upper_bound(bytes_before_, bytes_before_[first] + limits.bytes) - bytes_before_.begin() - 1;
        auto const events =
            std::clamp<std::uint64_t>(fitting - first, 1, std::min<std::uint64_t>(limits.events, total_ - claimed_));
        claimed_ += events;
        return std::make_unique<Repeated>(*this, claimed_ - events, static_cast<Index>(events));
      }

      std::optional<double> progress() const override {
        return total_ == 0 ? 1 : static_cast<double>(claimed_) / static_cast<double>(total_);
      }

     private:
      class Repeated final : public Claim {
       public:
        Repeated(RepeatReader const& reader, std::uint64_t first, Index events)
            : Claim(events), reader_(&reader), first_(first) {}

        void fill_batch(Index first, BatchContext& batch) const override { reader_->lend(first_ + first, batch); }

       private:
        RepeatReader const* reader_;
        std::uint64_t first_;
      };

      struct Stored {
        std::vector<Index> offsets{0};
        std::vector<PinnedBuffer<std::byte>> columns;
      };

      void lay_out(std::size_t enough_bytes) {
        stored_.resize(tables().size());
        do {
          for (auto const& batch : parsed_) add_events(batch);
        } while (ids_.size() < std::min<std::uint64_t>(total_, enough_events) && bytes_before_.back() < enough_bytes);
        if (std::ranges::all_of(parsed_, [](auto const& batch) { return batch.rows_are_events || batch.size() == 0; }))
          std::ranges::transform(ids_, std::back_inserter(runs_), &EventId::run);
      }

      void add_events(EventBatch const& batch) {
        auto const first = ids_.size();
        for (auto const& event : batch.events) ids_.push_back(event.id);
        for (auto const& piece : batch.rows_are_events ? batch.pieces : std::vector<EventBatch::Piece>()) {
          for (auto row = piece.in_block; row < piece.in_block + piece.count; ++row)
            ids_.emplace_back(piece.first).run = piece.block->runs ? piece.block->runs[row] : 0;
        }
        bytes_before_.resize(ids_.size() + 1, bytes_before_.back());
        for (std::size_t table = 0; table < stored_.size(); ++table) {
          auto const offsets = batch.offsets({0, batch.size()}, table);
          auto& all = stored_[table].offsets;
          auto const bytes = row_bytes(tables()[table].port->schema());
          for (std::size_t event = 1; event < offsets.size(); ++event) {
            all.push_back(checked_size(std::int64_t{all[first]} + offsets[event]));
            bytes_before_[first + event] += offsets[event] * bytes;
          }
        }
      }

      void store(std::size_t table, Device device) {
        auto& [offsets, columns] = stored_[table];
        auto const& schema = tables()[table].port->schema();
        for (auto const& column : schema) {
          auto const cells = column.shape == ColumnShape::scalar ? ids_.size() : offsets.back();
          auto const bytes = static_cast<std::int64_t>(cells * size_of(column.type));
          if (bytes > max_index)
            throw Error("column '{}' is too large to repeat: it has {} bytes, and the limit is {}", column.name, bytes,
                        max_index);
          columns.push_back(make_uncached_pinned<std::byte>(device, bytes));
        }
        for (std::size_t event = 0, turn = 0; event < ids_.size(); ++turn) {
          auto const& batch = parsed_[turn % parsed_.size()];
          std::vector<void*> places;
          for (auto const& column : schema) {
            auto const cell = column.shape == ColumnShape::scalar ? event : offsets[event];
            places.push_back(columns[places.size()].data() + cell * size_of(column.type));
          }
          fill_table(batch, {0, batch.size()}, table, batch.offsets({0, batch.size()}, table), places,
                     [](Index, std::string const& cause) { throw Error("{}", cause); });
          event += batch.size();
        }
      }

      void lend(std::uint64_t number, BatchContext& batch) const {
        auto const first = number % ids_.size();
        auto const id_of = [&](Index event) {
          auto id = ids_[first + event];
          id.number = number + event;
          id.has_file = false;
          return id;
        };
        if (runs_.empty()) {
          for (Index event = 0; event < batch.size(); ++event) batch.identify(event, id_of(event));
        } else {
          EventRange const all{batch.size(), id_of(0), nullptr, ids_[first].has_run ? &runs_[first] : nullptr};
          batch.identify({&all, 1});
        }
        for (std::size_t table = 0; table < stored_.size(); ++table) {
          auto const& port = *tables()[table].port;
          std::vector<void const*> columns;
          bool const is_single = !runs_.empty() && tables()[table].has_single_rows();
          for (auto const& column : port.schema()) {
            auto const skipped = is_single || column.shape == ColumnShape::scalar ? first * size_of(column.type) : 0;
            columns.push_back(stored_[table].columns[columns.size()].data() + skipped);
          }
          is_single ? batch.lend_single_rows(port, columns)
                    : batch.lend(port, std::span(stored_[table].offsets).subspan(first, batch.size() + 1), columns);
        }
      }

      std::vector<EventBatch> parsed_;
      std::size_t originals_ = 0;
      std::vector<EventId> ids_;
      std::vector<std::uint64_t> runs_;  ///< Of the same events, if each is a row of its file.
      std::vector<std::size_t> bytes_before_{0};
      std::vector<Stored> stored_;
      std::uint64_t total_ = 0;
      std::uint64_t claimed_ = 0;
    };
  }  // namespace

  SLUICE_MODULE(RepeatReader, "Holds the events of files in memory and repeats them, for benchmarks");
}  // namespace sluice::io
