#include <algorithm>
#include <cmath>

#include "DataFormats/Calorimeter/interface/Gains.h"
#include "HeterogeneousCore/Framework/interface/ConditionProducer.h"

namespace sluice::trigger {
  namespace {
    struct RunGains : ConditionProducer {
      HostOutput<Gains> gains{this, "gains"};
      Parameter<std::vector<float>> layers{this, "layers", "The gain of each layer, from layer 0"};
      Parameter<std::vector<std::int64_t>> first_runs{this, "first_runs", {0}, "The runs from which each scale holds"};
      Parameter<std::vector<float>> scales{this, "scales", {1}, "What all gains are multiplied by in those runs"};

      void prepare() override {
        for (auto const* const factors : {&layers, &scales}) {
          factors->require(std::ranges::all_of(**factors, [](float x) { return std::isfinite(x); }),
                           "all must be finite");
        }
        first_runs.require(!first_runs->empty() && first_runs->front() >= 0 &&
                               std::ranges::adjacent_find(*first_runs, std::greater_equal()) == first_runs->end(),
                           "they must rise, from 0 or more");
        scales.require(scales->size() == first_runs->size(), "there must be one for each of first_runs");
      }

      Validity produce(ConditionContext& ctx) override {
        auto const next = std::ranges::upper_bound(*first_runs, ctx.event().run, {},
                                                   [](std::int64_t run) { return static_cast<std::uint64_t>(run); });
        if (next == first_runs->begin()) throw Error("there are no gains before run {}", *next);
        float const scale = (*scales)[next - first_runs->begin() - 1];
        auto const out = ctx.make(gains, static_cast<Index>(layers->size()));
        std::ranges::transform(*layers, out.gain.begin(), [&](float gain) { return scale * gain; });
        return Validity::runs(next[-1], next == first_runs->end() ? UINT64_MAX : *next - 1);
      }
    };
  }  // namespace

  SLUICE_MODULE(RunGains, "Gives the gains of a calorimeter's layers, scaled by run");
}  // namespace sluice::trigger
