#include <array>
#include <optional>
#include <random>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Generator.h"
#include "plugins/Chain/src/Samples.h"

namespace sluice::chain {
  namespace {
    constexpr Index largest_size = 1 << 16;
    constexpr Index most_stored_events = 1 << 20;
    constexpr Index enough_samples = 1 << 22;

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
        starts_ = {0};
        for (Index event = 0; event < ring_events; ++event) {
          starts_.push_back(starts_.back() + *min_size + static_cast<Index>(sizes() % (*max_size - *min_size + 1)));
        }
        // A batch lends one stretch of memory, so tiny events are stored many times over.
        auto const wanted = std::min<std::uint64_t>(job.events.value_or(0), most_stored_events);
        while (stored_events() < static_cast<Index>(wanted) && starts_.back() < enough_samples) {
          for (Index event = 0; event < ring_events; ++event) starts_.push_back(starts_.back() + size_of(event));
        }
        values_ = ring_.emplace(make_uncached_pinned<float>(job.device, starts_.back())).data();
        for (Index event = 0; event < stored_events(); ++event) {
          for (Index i = 0; i < size_of(event); ++i)
            values_[starts_[event] + i] = static_cast<float>(first_value(event) + i);
        }
      }

      std::size_t event_bytes() const override { return (*min_size + *max_size) / 2 * sizeof(float); }

      Index most_events_from(std::uint64_t number) const override { return stored_events() - place_of(number); }

      void generate_batch(BatchContext& batch) const override {
        auto const offsets = std::span(starts_).subspan(place_of(batch.event(0).number), batch.size() + 1);
        batch.lend(samples, offsets, std::array<void const*, 1>{values_});
      }

     private:
      Index stored_events() const { return static_cast<Index>(starts_.size() - 1); }
      Index place_of(std::uint64_t number) const { return static_cast<Index>(number % stored_events()); }
      Index size_of(Index event) const { return starts_[event + 1] - starts_[event]; }

      std::optional<PinnedBuffer<float>> ring_;
      float* values_ = nullptr;
      std::vector<Index> starts_;
    };
  }  // namespace

  SLUICE_MODULE(ChainSource, "Starts the benchmark chain with events of samples held in pinned memory");
}  // namespace sluice::chain
