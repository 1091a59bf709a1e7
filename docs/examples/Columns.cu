#include <numeric>
#include <vector>

#include "HeterogeneousCore/Framework/interface/BatchProducer.h"
#include "HeterogeneousCore/Framework/interface/Generator.h"
#include "HeterogeneousCore/Framework/interface/Registration.h"
#include "HeterogeneousCore/Table/interface/DeclareTable.h"

using sluice::Index;

namespace {
  SLUICE_TABLE(Values, (float, value));

  struct FourRows : sluice::Generator {
    HostOutput<Values> values{this, "values"};

    std::size_t event_bytes() const override { return 4 * sizeof(float); }

    void generate_batch(sluice::BatchContext& batch) const override {
      std::vector<Index> offsets(batch.size() + 1);
      for (Index event = 0; event <= batch.size(); ++event) offsets[event] = 4 * event;
      auto const out = batch.make(values, offsets);
      std::iota(out.value.begin(), out.value.end(), static_cast<float>(4 * batch.event(0).number));
    }
  };

  SLUICE_KERNEL void square(Index row, Values::ConstView in, Values::View out) {
    out.value[row] = in.value[row] * in.value[row];
  }

  struct SquareAll : sluice::BatchProducer {
    Input<Values> input{this, "input", "Any table with a column `value`"};
    Output<Values> squares{this, "squares"};

    void produce(sluice::BatchContext& batch) const override {
      auto const in = batch.get(input);  // the rows of all events
      batch.launch<square>(in.size(), in, batch.make(squares, batch.offsets(input)));
    }
  };
}  // namespace

SLUICE_MODULE(FourRows, "Makes events of four rows, a batch at a time");
SLUICE_MODULE(SquareAll, "Squares the values of a whole batch");
