#include "HeterogeneousCore/Jit/interface/AnalysisStep.h"
#include "HeterogeneousCore/Launch/interface/Select.h"
#include "HeterogeneousCore/Table/interface/GatherRows.h"
#include "plugins/Jit/src/CompiledModule.h"

namespace sluice {
  namespace {
    class Select : public CompiledModule, public AnalysisStep {
     public:
      Select() : CompiledModule(false) { can_run_alone = selects_rows = true; }

      std::optional<double> cpu_nanoseconds_per_row() const override { return 4; }

      void prepare() override {
        note_names(condition.emplace(where()));
        constants = *parameters_;
      }

      void settle(ColumnFinder const& finder) override {
        ExpressionCompiler compiler(finder);
        declare_parameters(compiler, finder);
        compiler.add_condition(where());
        use(compiler.finish());
      }

      void produce(ScopedContext& ctx) const override {
        auto in = get_input(ctx);
        auto const holds = ctx.scratch<bool>(in.size);
        launch(ctx, in, std::array{JitArgument(holds)});
        auto const kept = select_indices(ctx, holds, ctx.scratch<Index>(capacity_of(in.size)), ctx.scalar<Index>());
        auto const out = make_output(ctx, kept.size());
        // The input's last columns are those of the output.
        in.columns.erase(in.columns.begin(), in.columns.end() - std::ssize(out.columns));
        gather_rows(ctx, kept, in, out);
      }

     private:
      Expression where() const { return {*where_, fmt::format("{}: where", where_.origin())}; }

      Parameter<std::string> where_{this, "where", "An expression, like \"weight > 0.5 && layer < 10\""};
    };
  }  // namespace

  SLUICE_MODULE(Select, "Keeps the rows of a table where an expression holds");
}  // namespace sluice
