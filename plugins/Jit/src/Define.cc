#include <algorithm>

#include "plugins/Jit/src/CompiledModule.h"

namespace sluice {
  namespace {
    class Define : public CompiledModule {
     public:
      Define() : CompiledModule(true) {}

      std::optional<double> cpu_nanoseconds_per_row() const override { return 2 * expressions_.size(); }

      void prepare() override {
        columns_.require(!columns_->empty(), "it must have a column, like { r = \"sqrt(x*x + y*y)\" }");
        for (auto const& column : *columns_) {
          note_names(expressions_.emplace_back(column.text, column.origin));
          names_used_by.push_back(expressions_.back().names());
          names_added.push_back(column.name);
        }
      }

      void settle(ColumnFinder const& finder) override {
        ExpressionCompiler compiler(finder);
        declare_parameters(compiler, finder);
        for (std::size_t i = 0; i < expressions_.size(); ++i) {
          auto const place = find_column(asked, names_added[i]);
          bool const is_asked = place && asked[*place].type != ColumnType::text;
          // The hidden column keeps the expression's own type. It goes first, since the other may replace an operand.
          for (auto const precision : {CutPrecision::float64, CutPrecision::column}) {
            ComparedColumn const hidden{names_added[i], precision};
            if (is_asked && std::ranges::count(compared, hidden) > 0) {
              compiler.add_output(hidden.name(), expressions_[i], std::nullopt);
            }
          }
          compiler.add_output(names_added[i], expressions_[i],
                              is_asked ? std::optional(asked[*place].type) : std::nullopt);
        }
        use(compiler.finish());
      }

     private:
      Parameter<Entries> columns_{this, "columns", "Expressions by name, like { r = \"sqrt(x*x + y*y)\" }"};
      std::vector<Expression> expressions_;
    };
  }  // namespace

  SLUICE_MODULE(Define, "Adds columns to a table, each from an expression");
}  // namespace sluice
