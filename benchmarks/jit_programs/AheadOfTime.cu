// What the jit benchmark compares run-time compilation with, and a source of events of a fixed size.

#include <array>
#include <optional>

#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "HeterogeneousCore/Framework/interface/Generator.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"

namespace sluice {
  namespace {
    SLUICE_TABLE(Points, (float, x), (float, y));
    SLUICE_TABLE(Radii, (float, r));

    /// Point `i` of each event lies at `scale(i)` times (3, 4).
    float scale(Index i) { return static_cast<float>(i % 512); }

    struct PointSource : Generator {
      HostOutput<Points> points{this, "points"};
      Parameter<Index> rows{this, "rows", "The points in an event"};

      void open(JobInfo const& job) override {
        Generator::open(job);
        // Several events lie back to back, as they do when a file is read.
        events_ = max(1, ring_rows / *rows);
        x_ = ring_.emplace(make_uncached_pinned<float>(job.device, std::int64_t{2} * events_ * *rows)).data();
        y_ = x_ + std::int64_t{events_} * *rows;
        for (Index i = 0; i < events_ * *rows; ++i) {
          x_[i] = 3 * scale(i % *rows);
          y_[i] = 4 * scale(i % *rows);
        }
      }

      std::size_t event_bytes() const override { return 2 * sizeof(float) * *rows; }

      void generate(SourceContext& ctx) const override {
        auto const first = ctx.event().number % events_ * *rows;
        ctx.lend(points, *rows, std::array<void const*, 2>{x_ + first, y_ + first});
      }

     private:
      static constexpr Index ring_rows = 1 << 21;

      std::optional<PinnedBuffer<float>> ring_;
      Index events_ = 0;
      float* x_ = nullptr;
      float* y_ = nullptr;
    };

    SLUICE_KERNEL void radius(Index i, Points::ConstView in, Radii::View out) {
      out.r[i] = sluice::sqrt(in.x[i] * in.x[i] + in.y[i] * in.y[i]);
    }

    struct Radius : Producer {
      Input<Points> input{this, "input", "The points"};
      Output<Radii> output{this, "radii"};

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(input);
        ctx.launch<radius>(in.size(), in, ctx.make(output, in.size()));
      }
    };

    struct RadiusCheck : Consumer {
      HostInput<Radii> input{this, "input", "The radii"};

      // One row of each event, and another each time, so that the check does not hide the kernel's cost.
      void consume(ScopedContext& ctx) const override {
        auto const in = ctx.get(input);
        auto const i = static_cast<Index>(ctx.event().number % in.size());
        if (in.r[i] != 5 * scale(i)) throw Error("row {} has the radius {}", i, in.r[i]);
      }
    };
  }  // namespace

  SLUICE_MODULE(PointSource, "Events of points, held in pinned memory");
  SLUICE_MODULE(Radius, "Each point's distance from the origin");
  SLUICE_MODULE(RadiusCheck, "Fails the job if it finds a wrong radius");
}  // namespace sluice
