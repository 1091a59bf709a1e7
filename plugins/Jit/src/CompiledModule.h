#pragma once

#include <optional>
#include <span>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Jit/interface/Expressions.h"

namespace sluice {
  /// A producer that runs one kernel, compiled at run time, over the rows of a table.
  class CompiledModule : public Producer, protected Derivation, public CompiledAtRunTime {
   public:
    void load_kernels(Device device) override;
    void check_kernels(Backend backend) override { kernel().compile(backend); }
    JitCounts jit_counts() const override { return kernel().counts(); }
    std::string sources() const override { return sources_of(kernel()); }

    /// Adds the kernel's outputs as columns.
    void produce(ScopedContext& ctx) const override;

   protected:
    explicit CompiledModule(bool keeps_every_row) : Derivation(this, keeps_every_row) {}

    /// For `prepare`: a name that is no parameter or earlier output is a column of the input.
    void note_names(Expression const& expression);
    /// For `settle`.
    void declare_parameters(ExpressionCompiler& compiler, ColumnFinder const& finder);
    void use(JitKernel kernel);

    void launch(ScopedContext& ctx, DeviceTable const& in, std::span<JitArgument const> outputs) const;

    Parameter<Entries> parameters_{this, "parameters", {}, "Numbers by name, like { scale = 2.5 }"};
    std::vector<JitArgument> values_;  ///< Of the kernel's parameters.

   private:
    JitKernel const& kernel() const { return kernel_.value(); }  // NOLINT(bugprone-unchecked-optional-access)

    std::optional<JitKernel> kernel_;
    std::vector<std::string> names_used_;
    std::vector<std::string> warnings_;
  };
}  // namespace sluice
