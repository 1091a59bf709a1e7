#include "HeterogeneousCore/Framework/interface/Registration.h"
#include "plugins/IO/src/modules/FileSource.h"

namespace sluice::io {
  namespace {
    // Cutting a carried column out of its chunk takes microseconds, however few rows a batch has of it.
    constexpr std::size_t least_bytes_for_carrying = std::size_t{1} << 20;
    constexpr std::size_t bytes_for_carried_column = std::size_t{16} << 10;
    constexpr Index events_for_carrying = 1 << 16;

    class TableReader final : public FileSource {
     public:
      TableReader() : FileSource(true) {}

      bool keep_to(Shard shard) override {
        starts_of_files(files());  // Refuses a pipe.
        shard_ = shard;
        return true;
      }

      std::size_t wanted_batch_bytes() const override {
        return carried_columns() == 0
                   ? 0
                   : std::max(least_bytes_for_carrying, carried_columns() * bytes_for_carried_column);
      }

      Index wanted_batch_events() const override { return carried_columns() == 0 ? 0 : events_for_carrying; }

      bool reads_ahead() const override { return true; }

      std::optional<InputSize> estimate_size() override { return estimated_size(); }

      /// Only reading from the start can tell which are the first `events`, so the first shard then takes them all.
      void open(JobInfo const& job) override {
        if (!job.events || shard_.index == 0) reader_ = open_files(job.events ? Shard() : shard_, !job.events);
      }

      std::unique_ptr<Claim> claim(ClaimLimits limits) override {
        if (!reader_) return nullptr;
        auto batch = reader_->read(limits.events, limits.bytes, limits.may_block);
        if (batch.size() == 0 && reader_->at_end()) return nullptr;
        return std::make_unique<ReadEvents>(std::move(batch), *this);
      }

      std::optional<double> progress() const override { return reader_->progress(); }

     private:
      Shard shard_;
      std::unique_ptr<EventReader> reader_;
    };
  }  // namespace

  SLUICE_MODULE(TableReader, "Reads events from CSV, Parquet, Arrow and ROOT files");
}  // namespace sluice::io
