#include <memory>
#include <optional>
#include <utility>

#include "plugins/IO/src/modules/FileSource.h"

namespace sluice::io {
  namespace {
    class ParsedClaim final : public Claim {
     public:
      ParsedClaim(EventBatch batch, OpenOutput const& table)
          : Claim(static_cast<Index>(batch.events.size())), batch_(std::move(batch)), table_(&table) {}

      void fill_batch(Index first, BatchContext& batch) const override {
        auto const events = std::span(batch_.events).subspan(first, batch.size());
        std::vector<Index> offsets(events.size() + 1);
        for (Index place = 0; auto const& event : events) {
          batch.identify(place, {event.run.value_or(0), event.number, 0, event.line,
                                 static_cast<std::uint32_t>(event.input), event.run.has_value()});
          offsets[place + 1] = checked_size(offsets[place] + static_cast<std::int64_t>(event.rows));
          ++place;
        }
        batch_.copy(events, table_->schema(), batch.make(*table_, offsets));
      }

     private:
      EventBatch batch_;
      OpenOutput const* table_;
    };

    class TableReader final : public FileSource {
     public:
      bool keep_to(Shard shard) override {
        starts_of_files(files());  // Refuses a pipe.
        shard_ = shard;
        return true;
      }

      /// Only reading from the start can tell which are the first `events`, so the first shard then takes them all.
      void open(JobInfo const& job) override {
        if (!job.events || shard_.index == 0) reader_ = open_files(job.events ? Shard() : shard_);
      }

      std::unique_ptr<Claim> claim(ClaimLimits limits) override {
        if (!reader_) return nullptr;
        auto batch = reader_->read(limits.events, limits.bytes, limits.may_block);
        if (batch.events.empty() && reader_->at_end()) return nullptr;
        return std::make_unique<ParsedClaim>(std::move(batch), table());
      }

      std::optional<double> progress() const override { return reader_->progress(); }

     private:
      Shard shard_;
      std::unique_ptr<EventReader> reader_;
    };
  }  // namespace

  SLUICE_MODULE(TableReader, "Reads events from CSV, Parquet, Arrow and ROOT files");
}  // namespace sluice::io
