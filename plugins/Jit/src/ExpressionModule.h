#pragma once

#include "HeterogeneousCore/Jit/interface/AnalysisStep.h"

namespace sluice {
  /// A step of an analysis whose keys hold expressions.
  class ExpressionModule : public AnalysisModule {
   public:
    void prepare() override { constants = *parameters_; }

   protected:
    using AnalysisModule::AnalysisModule;

    static Expression expression_in(Parameter<std::string> const& text, std::string_view key) {
      return {*text, fmt::format("{}: {}", text.origin(), key)};
    }

   private:
    Parameter<Entries> parameters_{this, "parameters", {}, "Numbers by name, like { scale = 2.5 }"};
  };

  /// One that ends its chain in sums.
  class SummingModule : public ExpressionModule {
   protected:
    explicit SummingModule(std::string accumulator) : ExpressionModule(true), sums_(this, std::move(accumulator)) {}

    /// `bins` are the axes, or the names of the rows.
    template <class Bins>
    Filling& fill(Bins bins) {
      ExpressionModule::prepare();
      sums_.configure({std::move(bins), weight_.is_set()});
      auto& own = filling.emplace(&sums_);
      if (weight_.is_set()) own.weight = expression_in(weight_, "weight");
      own.variation = *variation_;
      return own;
    }

   private:
    Parameter<std::string> weight_{this, "weight", std::nullopt, "An expression for the weight of each entry"};
    Parameter<std::string> variation_{this, "variation", std::nullopt,
                                      "One that a Vary before it makes, in place of the nominal values"};
    Accumulator<BinnedSums> sums_;
  };
}  // namespace sluice
