#include <algorithm>

#include "HeterogeneousCore/Jit/interface/AnalysisStep.h"
#include "plugins/Jit/src/CompiledModule.h"

namespace sluice {
  namespace {
    class Define : public CompiledModule, public AnalysisStep {
     public:
      Define() : CompiledModule(true) { can_run_alone = true; }

      std::optional<double> cpu_nanoseconds_per_row() const override { return 2 * definitions.size(); }

      void prepare() override {
        columns_.require(!columns_->empty(), "it must have a column, like { r = \"sqrt(x*x + y*y)\" }");
        for (auto const& column : *columns_) {
          auto const& expression =
              definitions.emplace_back(column.name, Expression(column.text, column.origin)).expression;
          note_names(expression);
          names_used_by.push_back(expression.names());
          names_added.push_back(column.name);
        }
        constants = *parameters_;
      }

      void settle(ColumnFinder const& finder) override {
        ExpressionCompiler compiler(finder);
        declare_parameters(compiler, finder);
        for (std::size_t i = 0; i < definitions.size(); ++i) {
          auto const place = find_column(asked, names_added[i]);
          bool const is_asked = place && asked[*place].type != ColumnType::text;
          // The hidden column keeps the expression's own type. It goes first, since the other may replace an operand.
          for (auto const precision : {CutPrecision::float64, CutPrecision::column}) {
            ComparedColumn const hidden{names_added[i], precision};
            if (is_asked && std::ranges::count(compared, hidden) > 0) {
              compiler.add_output(hidden.name(), definitions[i].expression, std::nullopt);
            }
          }
          compiler.add_output(names_added[i], definitions[i].expression,
                              is_asked ? std::optional(asked[*place].type) : std::nullopt);
        }
        use(compiler.finish());
      }

     private:
      Parameter<Entries> columns_{this, "columns", "Expressions by name, like { r = \"sqrt(x*x + y*y)\" }"};
    };
  }  // namespace

  SLUICE_MODULE(Define, "Adds columns to a table, each from an expression");
}  // namespace sluice
