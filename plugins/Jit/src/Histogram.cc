#include <array>

#include "plugins/Jit/src/ExpressionModule.h"

// `sluice::Histogram` is the accumulator that kernels fill.
namespace sluice::analysis {
  namespace {
    struct AxisKeys {
      AxisKeys(Module* module, std::string const& axis)
          : name(axis),
            value(module, axis, std::nullopt, "An expression for the values along this axis"),
            bins(module, axis + "_bins", std::nullopt, "Bins of equal width; by default 100"),
            range(module, axis + "_range", std::nullopt, "Where those bins start and end"),
            edges(module, axis + "_edges", std::nullopt, "Or the edges of bins of any width"),
            categories(module, axis + "_categories", std::nullopt, "Or whole numbers, each with a bin") {}

      bool is_set() const {
        return value.is_set() || bins.is_set() || range.is_set() || edges.is_set() || categories.is_set();
      }

      Axis axis() const {
        if (!value.is_set()) throw Error("it needs the key '{}', with an expression", name);
        if (int{range.is_set()} + int{edges.is_set()} + int{categories.is_set()} != 1 ||
            (bins.is_set() && !range.is_set()))
          throw Error("it needs just one of {0}_range with any {0}_bins, {0}_edges and {0}_categories", name);
        if (edges.is_set()) return Axis::variable(*edges);
        if (categories.is_set()) return Axis::of_categories(*categories);
        range.require(range->size() == 2, "it must be two numbers, like [0, 200]");
        return Axis::regular(bins.is_set() ? *bins : 100, range->front(), range->back());
      }

      std::string name;
      Parameter<std::string> value;
      Parameter<Index> bins;
      Parameter<std::vector<double>> range;
      Parameter<std::vector<double>> edges;
      Parameter<std::vector<std::int64_t>> categories;
    };

    class Histogram : public SummingModule {
     public:
      Histogram() : SummingModule("histogram") {}

      void prepare() override {
        std::vector<Axis> axes;
        std::vector<Expression> values;
        for (auto const& keys : std::span(keys_).first(keys_[2].is_set() ? 3 : keys_[1].is_set() ? 2 : 1)) {
          axes.push_back(keys.axis());
          values.push_back(expression_in(keys.value, keys.name));
        }
        fill(std::move(axes)).values = std::move(values);
      }

     private:
      std::array<AxisKeys, 3> keys_{{{this, "x"}, {this, "y"}, {this, "z"}}};
    };
  }  // namespace

  SLUICE_MODULE(Histogram, "Fills a histogram of one to three axes from expressions, with any weight");
}  // namespace sluice::analysis
