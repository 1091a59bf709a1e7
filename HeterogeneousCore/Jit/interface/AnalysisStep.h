#pragma once

#include <map>

#include "HeterogeneousCore/Framework/interface/Module.h"
#include "HeterogeneousCore/Framework/interface/detail/Fusion.h"
#include "HeterogeneousCore/Jit/interface/BinnedSums.h"
#include "HeterogeneousCore/Jit/interface/Expressions.h"
#include "HeterogeneousCore/Jit/interface/Lookup.h"

namespace sluice {
  /// What a module adds to a chain of expressions over whole events. The module fills this in by the end of `prepare`,
  /// and its key `input` names the step before, or the table that the chain starts from.
  ///
  /// A step does not run. All steps of a pipeline are compiled together, into as few kernels as their inputs allow.
  struct SLUICE_API AnalysisStep : detail::Fusable {
    struct Definition {
      std::string name;
      Expression expression;
    };

    /// A histogram, with a value for each axis; or else a cutflow, with a row before those steps and one after each.
    struct Filling {
      Accumulator<BinnedSums>* sums;
      std::vector<Expression> values = {};
      std::vector<std::string> steps = {};
      std::optional<Expression> weight = std::nullopt;
      std::string variation = {};  ///< Empty for the nominal one.
    };

    std::map<std::string, Lookup> lookups;  ///< For this step's expressions, and all later ones.
    Entries constants;                      ///< For this step's expressions alone.
    std::vector<Definition> definitions;
    /// If set, the definitions hold only in the variation of that name, or if it is empty of the module's name.
    std::optional<std::string> varies;
    std::optional<Expression> condition;  ///< For an event to go on.
    bool selects_rows = false;            ///< The condition may be a list, and then keeps the rows of that.
    std::optional<Filling> filling;
    /// The module is also a producer that works row by row, and is fused only with steps that need it to be.
    bool can_run_alone = false;

    void fuse(detail::FusionGraph& graph) const final;
  };

  /// A module that is nothing but such a step.
  class SLUICE_API AnalysisModule : public Module, public AnalysisStep {
   protected:
    /// Other modules cannot read one that ends its chain.
    explicit AnalysisModule(bool ends_chain) { module_kind = ends_chain ? "consumer" : "producer"; }

   private:
    detail::InputPort input_{this, "input", "The source, a table, or the step before", Side::device, {}};
  };
}  // namespace sluice
