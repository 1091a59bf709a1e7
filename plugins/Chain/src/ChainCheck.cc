#include "HeterogeneousCore/Framework/interface/BatchConsumer.h"
#include "plugins/Chain/src/CheckSamples.h"
#include "plugins/Chain/src/Samples.h"

namespace sluice::chain {
  namespace {
    struct ChainCheck : BatchConsumer {
      HostInput<Samples> input{this, "input", "The samples of the last step"};
      Parameter<Index> steps{this, "steps", "How many steps they have passed"};

      void prepare() override { steps.require(*steps >= 0 && *steps <= 1000000, "it must be from 0 to 1000000"); }

      void consume(BatchContext& batch) const override {
        float const* const values = batch.get(input).value.data();
        auto const offsets = batch.offsets(input);
        auto const first_number = batch.event(0).number;
        // Unless the events are numbered in a row, this finds them wrong, and each is then looked at by itself.
        if (are_right(values, offsets, first_value(first_number), *steps)) return;
        for (Index event = 0; event < batch.size(); ++event) {
          Index const first = first_value(batch.event(event).number) + *steps;
          Index const size = offsets[event + 1] - offsets[event];
          Index wrong = 0;
          for (Index i = 0; i < size; ++i) wrong += values[offsets[event] + i] != static_cast<float>(first + i) ? 1 : 0;
          if (wrong > 0) batch.fail(event, fmt::format("{} of its {} samples are wrong", wrong, size));
        }
      }
    };
  }  // namespace

  SLUICE_MODULE(ChainCheck, "Ends the benchmark chain, and fails the job unless every sample is right");
}  // namespace sluice::chain
