#include <array>
#include <optional>
#include <random>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Generator.h"
#include "plugins/Chain/src/Samples.h"

namespace sluice::chain {
  namespace {
    constexpr Index largest_size = 1 << 16;

    struct ChainSource : Generator {
      HostOutput<Samples> samples{this, "samples"};
      Parameter<Index> min_size{this, "min_size", 1024, "The fewest samples in an event"};
      Parameter<Index> max_size{this, "max_size", 1024, "The most samples in an event"};

      void prepare() override {
        min_size.require(*min_size >= 0, "it cannot be negative");
        max_size.require(*max_size >= *min_size && *max_size <= largest_size, "it must be from min_size to 65536");
      }

      void open(JobInfo const& job) override {
        Generator::open(job);
        std::minstd_rand sizes;
        for (Index event = 0; event < ring_events; ++event) {
          starts_.push_back(starts_.back() + *min_size + static_cast<Index>(sizes() % (*max_size - *min_size + 1)));
        }
        values_ = ring_.emplace(make_uncached_pinned<float>(job.device, starts_.back())).data();
        for (Index event = 0; event < ring_events; ++event) {
          for (Index i = 0; i < size_of(event); ++i)
            values_[starts_[event] + i] = static_cast<float>(first_value(event) + i);
        }
      }

      std::size_t event_bytes() const override { return (*min_size + *max_size) / 2 * sizeof(float); }

      void generate(SourceContext& ctx) const override {
        Index const event = first_value(ctx.event().number);
        ctx.lend(samples, size_of(event), std::array<void const*, 1>{values_ + starts_[event]});
      }

     private:
      Index size_of(Index event) const { return starts_[event + 1] - starts_[event]; }

      std::optional<PinnedBuffer<float>> ring_;
      float* values_ = nullptr;
      std::vector<Index> starts_{0};
    };
  }  // namespace

  SLUICE_MODULE(ChainSource, "Starts the benchmark chain with events of samples held in pinned memory");
}  // namespace sluice::chain
