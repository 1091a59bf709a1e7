#include <array>

#include "HeterogeneousCore/Memory/interface/Buffer.h"
#include "plugins/TrackML/src/FolderSource.h"

namespace sluice::trackml {
  namespace {
    struct PinnedCells {
      PinnedCells(Device device, Index rows)
          : module(make_uncached_pinned<std::uint16_t>(device, rows)),
            u(make_uncached_pinned<std::uint16_t>(device, rows)),
            v(make_uncached_pinned<std::uint16_t>(device, rows)),
            value(make_uncached_pinned<float>(device, rows)) {}

      PinnedBuffer<std::uint16_t> module;
      PinnedBuffer<std::uint16_t> u;
      PinnedBuffer<std::uint16_t> v;
      PinnedBuffer<float> value;
    };

    class TrackMLRepeater final : public FolderSource {
     public:
      void open(JobInfo const& job) override {
        FolderSource::open(job);
        total_ = job.events.value_or(events().size());
        for (auto const& files : events()) {
          if (held_.size() == total_) break;
          Event const event(files, detector());
          event.write_cells(held_.emplace_back(job.device, event.cell_count()));
        }
      }

     private:
      std::uint64_t total() const override { return total_; }

      std::size_t event_bytes(std::uint64_t place) const override {
        return held_[place % held_.size()].value.size() * (3 * sizeof(std::uint16_t) + sizeof(float));
      }

      void fill(std::uint64_t place, SourceContext& ctx) const override {
        auto const& held = held_[place % held_.size()];
        ctx.set_number(place);
        ctx.set_origin(events()[place % held_.size()].input);
        std::array<void const*, 4> const columns{held.module.data(), held.u.data(), held.v.data(), held.value.data()};
        ctx.lend(cells(), held.value.size(), columns);
      }

      std::vector<PinnedCells> held_;
      std::uint64_t total_ = 0;
    };
  }  // namespace

  SLUICE_MODULE(TrackMLRepeater, "Holds the pixel cells of TrackML events in memory and repeats them, for benchmarks");
}  // namespace sluice::trackml
