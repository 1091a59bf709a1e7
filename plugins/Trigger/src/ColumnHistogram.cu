#include "HeterogeneousCore/Framework/interface/Consumer.h"

namespace sluice::trigger {
  namespace {
    SLUICE_TABLE(Values, (float, value));

    SLUICE_KERNEL void fill_histogram(Index i, View<float const> values, Histogram::View histogram) {
      histogram.fill(values[i]);
    }

    struct ColumnHistogram : Consumer {
      Input<Values> input{this, "input", "Any table"};
      Parameter<std::string> column{this, "column", "Its float32 column to count"};
      Parameter<Index> bins{this, "bins", 100, "Bins of equal width"};
      Parameter<double> low{this, "low", "Where the first bin starts"};
      Parameter<double> high{this, "high", "Where the last bin ends"};
      Accumulator<Histogram> histogram{this, "histogram"};

      void prepare() override {
        input.read_as("value", *column);
        histogram.configure({*bins, *low, *high});
      }

      void consume(ScopedContext& ctx) const override {
        auto const in = ctx.get(input);
        ctx.launch<fill_histogram>(in.size(), in.value, ctx.get(histogram));
      }
    };
  }  // namespace

  SLUICE_MODULE(ColumnHistogram, "Fills a histogram from a column, over each run and over the job");
}  // namespace sluice::trigger
