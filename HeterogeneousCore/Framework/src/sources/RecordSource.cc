#include "HeterogeneousCore/Framework/interface/RecordSource.h"

#include <algorithm>
#include <exception>

#include "HeterogeneousCore/Framework/src/sources/RecordCutter.h"

namespace sluice {
  namespace {
    Deadline soon() { return std::chrono::steady_clock::now() + pipe_patience; }

    /// Records that still lie where they were read.
    struct RecordBatch {
      struct Record {
        std::span<std::byte const> bytes;
        std::size_t input;
        std::uint64_t offset;
      };

      void add(std::span<std::byte const> record, std::size_t input, detail::InputWindow const& window) {
        if (chunks.empty() || chunks.back() != window.chunk()) chunks.push_back(window.chunk());
        records.push_back({record, input, window.offset()});
        bytes += record.size();
      }

      std::vector<Record> records;
      std::vector<detail::InputWindow::Chunk> chunks;
      std::size_t bytes = 0;
      std::uint64_t first_number = 0;
    };

    class RecordClaim final : public Claim {
     public:
      RecordClaim(RecordBatch batch, RecordSource const& source)
          : Claim(static_cast<Index>(batch.records.size())), batch_(std::move(batch)), source_(&source) {}

      void fill(Index event, SourceContext& ctx) const override {
        auto const& record = batch_.records[event];
        ctx.set_number(batch_.first_number + event);
        ctx.set_origin(record.input);
        try {
          source_->unpack(record.bytes, ctx);
        } catch (OutOfMemory const&) {
          throw;  // The record is not at fault, and the framework may try again.
        } catch (Error const& error) {
          throw Error("the record at byte {}: {}", record.offset, error.what());
        }
      }

     private:
      RecordBatch batch_;
      RecordSource const* source_;
    };
  }  // namespace

  /// The way through all the files.
  class RecordSource::Reading {
   public:
    explicit Reading(RecordSource& source) : source_(&source), paths_(source.files_->begin(), source.files_->end()) {
      if (paths_.empty()) {
        throw ConfigError("there is no input; name files after the configuration, or '-' for standard input");
      }
      if (source.shard_.is_whole()) return;
      starts_ = starts_of_files(paths_);
      begin_ = source.shard_.begin(starts_.back());
      end_ = source.shard_.end(starts_.back());
    }

    /// Throws only once all records before the fault have been claimed.
    std::unique_ptr<Claim> claim(ClaimLimits limits) {
      RecordBatch batch;
      try {
        if (!error_) gather(batch, limits);
      } catch (Error const&) {
        error_ = std::current_exception();
      }
      if (batch.records.empty()) {
        if (error_) std::rethrow_exception(error_);
        if (input_ == paths_.size()) return nullptr;
      }
      return std::make_unique<RecordClaim>(std::move(batch), *source_);
    }

    std::optional<double> progress() const {
      auto const share = cutter_ ? cutter_->window().share_passed() : std::nullopt;
      if (paths_.size() == 1 && input_ == 0) return share;
      return (static_cast<double>(input_) + share.value_or(0)) / static_cast<double>(paths_.size());
    }

   private:
    void gather(RecordBatch& batch, ClaimLimits limits) {
      auto deadline = limits.may_block ? Deadline::max() : soon();
      while (std::ssize(batch.records) < limits.events && input_ < paths_.size()) {
        if (!cutter_) cutter_.emplace(paths_[input_], *source_, static_cast<std::size_t>(*source_->max_record_bytes_));
        auto const record = cutter_->front(deadline);
        if (record.empty()) {
          if (!cutter_->at_end()) return;
          cutter_.reset();
          ++input_;
          continue;
        }
        auto const position = starts_.empty() ? 0 : starts_[input_] + cutter_->window().offset();
        if (position >= end_ || number_ >= limits.job_events) {
          input_ = paths_.size();
          return;
        }
        if (position < begin_) {
          pop_record();
          continue;
        }
        if (batch.records.empty()) {
          batch.first_number = number_;
          deadline = soon();
        } else if (batch.bytes + record.size() > limits.bytes) {
          return;
        }
        batch.add(record, input_, cutter_->window());
        pop_record();
      }
    }

    void pop_record() {
      if (cutter_) cutter_->pop_front();
      ++number_;
    }

    RecordSource* source_;
    std::vector<std::string> paths_;
    std::vector<std::uint64_t> starts_;  ///< Of the files among all bytes; only for a shard.
    std::uint64_t begin_ = 0;
    std::uint64_t end_ = UINT64_MAX;
    std::uint64_t number_ = 0;
    std::size_t input_ = 0;
    std::optional<detail::RecordCutter> cutter_;
    std::exception_ptr error_;
  };

  RecordSource::RecordSource() = default;

  RecordSource::~RecordSource() = default;

  void RecordSource::prepare() {
    files_.require(std::ranges::count(*files_, "-") < 2, "standard input can be read only once");
    max_record_bytes_.require(*max_record_bytes_ > 0, "it must be positive");
  }

  bool RecordSource::keep_to(Shard shard) {
    starts_of_files({files_->begin(), files_->end()});  // Refuses a pipe.
    shard_ = shard;
    return true;
  }

  std::unique_ptr<Claim> RecordSource::claim(ClaimLimits limits) {
    // Not in `open`, which is then free for the derived class.
    if (!reading_) reading_ = std::make_unique<Reading>(*this);
    return reading_->claim(limits);
  }

  std::optional<double> RecordSource::progress() const { return reading_ ? reading_->progress() : std::nullopt; }
}  // namespace sluice
