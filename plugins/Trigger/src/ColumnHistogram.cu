#include "HeterogeneousCore/Framework/interface/Consumer.h"

namespace sluice::trigger {
  namespace {
    template <class T>
    SLUICE_KERNEL void fill_histogram(Index i, View<T const> values, Histogram::View histogram) {
      histogram.fill(values[i]);
    }

    struct ColumnHistogram : Consumer {
      ColumnInput input{this, "input", "Any table", "value"};
      Parameter<std::string> column{this, "column", "Its column to count, of any type of number"};
      Parameter<Index> bins{this, "bins", 100, "Bins of equal width"};
      Parameter<double> low{this, "low", "Where the first bin starts"};
      Parameter<double> high{this, "high", "Where the last bin ends"};
      Accumulator<Histogram> histogram{this, "histogram"};

      void prepare() override {
        input.read_as("value", *column);
        histogram.configure({*bins, *low, *high});
      }

      void consume(ScopedContext& ctx) const override {
        ctx.visit(input, [&]<class T>(DeviceSpan<T const> const& values) {
          ctx.launch<fill_histogram<T>>(values.size(), values, ctx.get(histogram));
        });
      }

      std::optional<double> cpu_nanoseconds_per_row() const override { return 3; }
    };
  }  // namespace

  SLUICE_MODULE(ColumnHistogram, "Fills a histogram from a column, over each run and over the job");
}  // namespace sluice::trigger
