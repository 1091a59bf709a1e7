#include "HeterogeneousCore/Framework/interface/ChunkSource.h"
#include "HeterogeneousCore/Framework/interface/Registration.h"
#include "plugins/IO/src/events/ChunkQueue.h"
#include "plugins/IO/src/modules/FileSource.h"

namespace sluice::io {
  namespace {
    // Cutting a carried column out of its chunk takes microseconds, however few rows a batch has of it.
    constexpr std::size_t least_bytes_for_carrying = std::size_t{1} << 20;
    constexpr std::size_t bytes_for_carried_column = std::size_t{16} << 10;
    constexpr Index events_for_carrying = 1 << 16;

    class TableReader : public FileSource {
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

    class ChunkReader final : public TableReader, public ChunkSource {
     public:
      void feed(ArrowArrayStream& chunk, bool may_change, Repeated repeated) override {
        if (!queue_) queue_ = std::make_shared<ChunkQueue>(on_room);
        queue_->push(open_chunk(chunk_name(queue_->fed()), chunk, may_change), may_change, std::move(repeated));
      }

      void end_input() override { queue_->close(); }
      bool wants_chunk() const override { return queue_->has_room(); }

      void prepare() override {
        if (!queue_) throw ConfigError("a ChunkReader takes its input from Python; to read files, use a TableReader");
        TableReader::prepare();
        read_chunks(queue_, offers_all);
      }

      bool keep_to(Shard) override { return false; }
      std::string name_of_input(std::uint32_t place) const override { return chunk_name(place); }

     private:
      std::shared_ptr<ChunkQueue> queue_;
    };
  }  // namespace

  SLUICE_MODULE(TableReader, "Reads events from CSV, Parquet, Arrow and ROOT files");
  SLUICE_MODULE(ChunkReader, "Reads the tables that Python's run_chunks is given, each as a TableReader reads a file");
}  // namespace sluice::io
