#include <atomic>

#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "plugins/Clue/src/ClusterTally.h"

namespace sluice::clue {
  namespace {
    struct ClusterSummary : Consumer {
      HostInput<ClusterNumbers> input{this, "input", "The clustered hits"};

      void consume(ScopedContext& ctx) const override {
        auto const hits = ctx.get(input);
        ClusterTally const found(hits);
        events_ += 1;
        hits_ += hits.size();
        clusters_ += found.clusters;
        noise_hits_ += found.noise_hits;
      }

      void close() override {
        fmt::print("{} events, {} hits, {} clusters, {} hits left as noise\n", events_.load(), hits_.load(),
                   clusters_.load(), noise_hits_.load());
        std::fflush(stdout);
      }

     private:
      mutable std::atomic<std::int64_t> events_{0};
      mutable std::atomic<std::int64_t> hits_{0};
      mutable std::atomic<std::int64_t> clusters_{0};
      mutable std::atomic<std::int64_t> noise_hits_{0};
    };
  }  // namespace

  SLUICE_MODULE(ClusterSummary, "Prints the job's totals of events, hits, clusters and noise");
}  // namespace sluice::clue
