#pragma once

#include "HeterogeneousCore/Jit/src/analysis/Chain.h"

namespace sluice::detail {
  /// The analysis steps of a pipeline, as chains.
  class Steps {
   public:
    struct Step {
      FusionGraph::Member const* member;
      AnalysisStep const* own;
      std::string input;
      Step* parent = nullptr;  ///< The step that `input` names, if any.
      bool must_fuse = false;  ///< It needs whole events, or follows a step that does.
      bool is_fused = false;   ///< That, or a fused step has taken it into its chain.
      bool is_settled = false;

      // Of a fused one:
      Chain chain = nullptr;
      std::string start = {};               ///< The product that its chain starts from.
      std::vector<std::string> gates = {};  ///< What `only_if` names, along the chain.
    };

    /// With `source_has_events`, steps that could run alone on plain `source` are taken into the chains that read them.
    Steps(FusionGraph const& graph, bool source_has_events);

    std::vector<Step>& all() { return steps_; }
    /// The step that a reference such as `step` or `step.Jet` names, or null.
    Step* find(std::string const& reference);
    /// The fused step's chain, and the collection that the reference names in it.
    static Chain chain_for(Step const& step, std::string const& reference);

    static bool is_plain_source(std::string const& reference) {
      return reference == "source" || reference == "source.table";
    }

   private:
    void settle(Step& last);
    void link(Step& step);

    std::vector<Step> steps_;
    std::map<std::string, std::size_t> places_;
    bool source_has_events_;
  };

  /// All that its inputs name, without the labels that a writer's may have.
  std::vector<std::string> references_of(Module const& module);

  /// Starts a message about the module.
  std::string origin_of(FusionGraph::Member const& member);
}  // namespace sluice::detail
