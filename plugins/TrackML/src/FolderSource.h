#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Source.h"
#include "plugins/TrackML/src/Event.h"

namespace sluice::trackml {
  /// A source of the cells in TrackML folders, whose events can be filled in any order.
  class FolderSource : public Source {
   public:
    void open(JobInfo const& job) override {
      detector_ = std::make_unique<Detector>(Detector::of_folders(job.inputs));
      events_ = list_events(job.inputs);
    }

    std::unique_ptr<Claim> claim(ClaimLimits limits) final {
      auto const all = std::min(total(), limits.job_events);
      begin_ = shard_.begin(all);
      end_ = shard_.end(all);
      claimed_ = std::max(claimed_, begin_);
      auto const first = claimed_;
      for (std::size_t bytes = 0; claimed_ < end_ && std::cmp_less(claimed_ - first, limits.events); ++claimed_) {
        bytes += event_bytes(claimed_);
        if (bytes > limits.bytes && claimed_ > first) break;
      }
      if (claimed_ == first) return nullptr;
      return std::make_unique<Stretch>(*this, first, static_cast<Index>(claimed_ - first));
    }

    std::optional<double> progress() const final {
      return begin_ == end_ ? 1 : static_cast<double>(claimed_ - begin_) / static_cast<double>(end_ - begin_);
    }

    bool keep_to(Shard shard) final {
      shard_ = shard;
      return true;
    }

   protected:
    virtual std::uint64_t total() const = 0;
    virtual std::size_t event_bytes(std::uint64_t place) const = 0;
    virtual void fill(std::uint64_t place, SourceContext& ctx) const = 0;

    std::vector<std::string> folders() const { return {folders_->begin(), folders_->end()}; }
    Detector const& detector() const { return *detector_; }
    std::vector<EventFiles> const& events() const { return events_; }
    HostOutput<PixelCells> const& cells() const { return cells_; }

   private:
    class Stretch final : public Claim {
     public:
      Stretch(FolderSource const& source, std::uint64_t first, Index events)
          : Claim(events), source_(&source), first_(first) {}

      void fill(Index event, SourceContext& ctx) const override { source_->fill(first_ + event, ctx); }

     private:
      FolderSource const* source_;
      std::uint64_t first_;
    };

    Parameter<std::vector<std::filesystem::path>> folders_{
        this, "files", {}, "Folders, each with detectors.csv and the files of its events, plain or gzip"};
    HostOutput<PixelCells> cells_{this, "cells"};
    std::unique_ptr<Detector> detector_;
    std::vector<EventFiles> events_;
    Shard shard_;
    std::uint64_t begin_ = 0;
    std::uint64_t end_ = 0;
    std::uint64_t claimed_ = 0;
  };
}  // namespace sluice::trackml
