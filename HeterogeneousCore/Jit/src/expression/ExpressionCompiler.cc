#include <algorithm>
#include <map>

#include "HeterogeneousCore/Jit/src/expression/Literal.h"
#include "HeterogeneousCore/Jit/src/expression/Operations.h"
#include "HeterogeneousCore/Jit/src/expression/Statements.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    /// Turns the syntax of one expression after another into statements.
    class Translator {
     public:
      explicit Translator(ColumnFinder finder) : finder_(std::move(finder)) {}

      Value translate(Expression const& expression) {
        syntax_ = &expression.syntax();
        if (auto const* const part = find_event_part(syntax_->root)) {
          syntax_->fail(part->token.place,
                        part->token.kind == Token::Kind::text
                            ? text_is_no_value
                            : "this needs the lists of an event, which only Define, Select and the modules of an "
                              "analysis have; a column's name may stand in `backticks`");
        }
        return visit(syntax_->root, {ColumnType::boolean, "true"});
      }

      void declare(std::string const& name, Value value) {
        if (!known.emplace(name, std::move(value)).second) throw ConfigError("{} is declared twice", excerpt(name));
      }

      Statements statements;
      std::map<std::string, Value> known;

     private:
      /// Both sides of `&&`, `||` and `?:` are worked out. `counts` says whether this one's failure matters.
      Value visit(Node const& node, Value const& counts) {
        auto const& token = node.token;
        try {
          if (node.is_call) check_function(token.text, node.operands.size());
          if (node.operands.empty()) return leaf(token);
          return apply(node, visit_operands(node, counts), counts);
        } catch (Mistake const& mistake) {
          syntax_->fail(token.place, mistake.what());
        }
      }

      std::vector<Value> visit_operands(Node const& node, Value const& counts) {
        auto const& mark = node.token.text;
        bool const chooses = mark == "?" || mark == "where";
        std::vector<Value> values;
        for (auto const& operand : node.operands) {
          if (values.empty() || !(chooses || mark == "&&" || mark == "||")) {
            values.push_back(visit(operand, counts));
          } else {
            auto const* const sense = mark == "||" || values.size() == 2 ? "!" : "";
            auto const code = fmt::format("{} && {}{}", counts.code, sense, truth_of(values[0]));
            values.push_back(visit(operand, statements.keep({ColumnType::boolean, code})));
          }
        }
        return values;
      }

      Value apply(Node const& node, std::vector<Value> const& values, Value const& counts) {
        auto const operation = apply_node(node, values);
        if (operation.fails_if == "true" && counts.code == "true")
          throw Mistake(fmt::format("this {}", operation.failure));
        if (!operation.fails_if.empty()) {
          statements.fail_if(fmt::format("{} && {}", counts.code, operation.fails_if),
                             fmt::format("{} {}", excerpt(syntax_->text_at(node.place)), operation.failure));
        }
        return statements.keep(operation.result);
      }

      std::vector<std::string> all_names() const {
        auto names = finder_.names();
        for (auto const& entry : known) {
          if (std::ranges::count(names, entry.first) == 0) names.push_back(entry.first);
        }
        return names;
      }

      Value leaf(Token const& token) {
        auto const& name = token.text;
        if (token.kind == Token::Kind::whole_number || token.kind == Token::Kind::fraction) return literal(token);
        if (is_constant_name(token)) {
          if (!finder_.has(name) && !known.contains(name)) return literal(token);
          throw Mistake(fmt::format("'{0}' is a constant, and also one of your names; write `{0}` for yours", name));
        }
        if (auto const found = known.find(name); found != known.end()) return found->second;
        auto const column = finder_.find(name);
        if (!column) throw Mistake(fmt::format("there is no column {}{}", excerpt(name), suggest(name, all_names())));
        if (column->type == ColumnType::text || column->shape == ColumnShape::links) {
          throw Mistake(
              fmt::format("{} is {}, and expressions take only numbers", excerpt(name), describe_type(*column)));
        }
        return known.emplace(name, statements.load(*column)).first->second;
      }

      ColumnFinder finder_;
      Expression::Syntax const* syntax_ = nullptr;
    };

    void require_numeric_column(Column const& column) {
      if (column.type != ColumnType::text && column.shape != ColumnShape::links) return;
      throw ConfigError("{} is {}, and expressions take only numbers", excerpt(column.name), describe_type(column));
    }
  }  // namespace

}  // namespace sluice::detail

namespace sluice {
  struct ExpressionCompiler::State : detail::Translator {
    using Translator::Translator;
  };

  ExpressionCompiler::ExpressionCompiler(ColumnFinder finder) : state_(std::make_unique<State>(std::move(finder))) {}
  ExpressionCompiler::~ExpressionCompiler() = default;

  void ExpressionCompiler::add_input(Column const& column) {
    detail::require_numeric_column(column);
    state_->declare(column.name, state_->statements.load(column));
  }

  void ExpressionCompiler::add_parameter(std::string const& name, std::optional<ColumnType> type) {
    Column const parameter{name, type.value_or(ColumnType::float64)};
    detail::require_numeric_column(parameter);
    auto value = state_->statements.take(parameter);
    value.is_weak = !type;
    state_->declare(name, value);
  }

  void ExpressionCompiler::add_whole_number(std::string const& name, std::int64_t value) {
    state_->declare(name, detail::Value::of_whole(value));
  }

  void ExpressionCompiler::add_flag(std::string const& name, bool value) { state_->declare(name, detail::flag(value)); }

  void ExpressionCompiler::add_output(std::string const& name, Expression const& expression,
                                      std::optional<ColumnType> wanted) {
    auto& statements = state_->statements;
    auto const value = state_->translate(expression);
    Column const output{name, wanted.value_or(value.type)};
    detail::require_numeric_column(output);
    auto const type = detail::cpp_name(output.type);
    if (output.type != value.type && !detail::is_float(output.type)) {
      statements.fail_if(
          fmt::format("!holds_exactly<{}>({})", type, value.code),
          fmt::format("{} is read as {}, which cannot hold its value", excerpt(name), name_of(output.type)));
    }
    statements.store(output, {output.type, fmt::format("convert<{}>({})", type, value.code)});
    state_->known.insert_or_assign(name, detail::Value{value.type, value.code});
  }

  void ExpressionCompiler::add_condition(Expression const& expression) {
    state_->statements.store({"holds", ColumnType::boolean},
                             {ColumnType::boolean, detail::truth_of(state_->translate(expression))});
  }

  JitKernel ExpressionCompiler::finish() { return JitKernel(state_->statements.finish()); }
}  // namespace sluice
