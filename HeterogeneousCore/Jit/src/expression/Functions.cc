#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "HeterogeneousCore/Jit/src/Program.h"
#include "HeterogeneousCore/Jit/src/expression/Operations.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    enum class Rule {
      of_floats,   ///< Whole numbers become floats.
      rounds,      ///< Whole numbers stay as they are.
      keeps_type,  ///< That which the arguments have in common.
      tests,       ///< Gives a bool.
      power,
      clip,
      where
    };

    struct Function {
      std::string_view name;
      std::string_view numpy_name;
      std::size_t arguments;
      Rule rule;
      std::string_view code = name;
    };

    constexpr auto functions = std::to_array<Function>({
        {"abs", "absolute", 1, Rule::keeps_type, "absolute"},
        {"sign", "sign", 1, Rule::keeps_type},
        {"min", "minimum", 2, Rule::keeps_type, "minimum"},
        {"max", "maximum", 2, Rule::keeps_type, "maximum"},
        {"clip", "clip", 3, Rule::clip},
        {"where", "where", 3, Rule::where},
        {"pow", "power", 2, Rule::power},
        {"floor", "floor", 1, Rule::rounds},
        {"ceil", "ceil", 1, Rule::rounds},
        {"trunc", "trunc", 1, Rule::rounds},
        {"round", "round", 1, Rule::rounds, "rint"},
        {"rint", "rint", 1, Rule::of_floats},
        {"sqrt", "sqrt", 1, Rule::of_floats},
        {"hypot", "hypot", 2, Rule::of_floats},
        {"copysign", "copysign", 2, Rule::of_floats, "arithmetic::with_sign_of"},
        {"exp", "exp", 1, Rule::of_floats},
        {"expm1", "expm1", 1, Rule::of_floats},
        {"log", "log", 1, Rule::of_floats},
        {"log1p", "log1p", 1, Rule::of_floats},
        {"log2", "log2", 1, Rule::of_floats},
        {"log10", "log10", 1, Rule::of_floats},
        {"sin", "sin", 1, Rule::of_floats},
        {"cos", "cos", 1, Rule::of_floats},
        {"tan", "tan", 1, Rule::of_floats},
        {"asin", "arcsin", 1, Rule::of_floats},
        {"acos", "arccos", 1, Rule::of_floats},
        {"atan", "arctan", 1, Rule::of_floats},
        {"atan2", "arctan2", 2, Rule::of_floats},
        {"sinh", "sinh", 1, Rule::of_floats},
        {"cosh", "cosh", 1, Rule::of_floats},
        {"tanh", "tanh", 1, Rule::of_floats},
        {"asinh", "arcsinh", 1, Rule::of_floats},
        {"delta_phi", "delta_phi", 2, Rule::of_floats, "arithmetic::delta_phi"},
        {"isnan", "isnan", 1, Rule::tests},
        {"isinf", "isinf", 1, Rule::tests},
        {"isfinite", "isfinite", 1, Rule::tests},
    });

    /// `min` and `max` are such functions too, if they have one argument.
    constexpr std::array event_functions{"all",     "any",       "argmax", "argmin",  "best", "count",
                                         "delta_r", "fill_none", "index",  "is_none", "join", "nearest",
                                         "p4",      "pairs",     "prod",   "sort",    "sum",  "triples"};

    Function const& find_function(std::string_view name) {
      for (auto const& function : functions) {
        if (name == function.name || name == function.numpy_name) return function;
      }
      std::vector<std::string> known(functions.size());
      std::ranges::transform(functions, known.begin(), [](auto const& function) { return std::string(function.name); });
      for (auto type = 0; type < static_cast<int>(ColumnType::text); ++type) {
        known.emplace_back(name_of(static_cast<ColumnType>(type)));
      }
      known.insert(known.end(), event_functions.begin(), event_functions.end());
      if (name == "len" || name == "num" || name == "size") throw Mistake("the length of a list is count(list)");
      throw Mistake(fmt::format("there is no function {}{}", excerpt(name), suggest(name, known)));
    }

    Value call(std::string_view function, ColumnType type, std::span<Value const> arguments) {
      auto const second = arguments.size() > 1 ? ", " + code_as(arguments[1], type) : "";
      return {type, fmt::format("{}({}{})", function, code_as(arguments[0], type), second)};
    }

    Value in_common_type(std::string_view function, Value const& a, Value const& b) {
      return call(function, common_type(a, b), std::array{a, b});
    }
  }  // namespace

  bool is_row_function(std::string_view name, std::size_t arguments) {
    return std::ranges::count(event_functions, name) == 0 && !(arguments == 1 && (name == "min" || name == "max"));
  }

  void check_function(std::string_view name, std::size_t arguments) {
    auto const needed = number_type_named(name) ? 1 : find_function(name).arguments;
    if (arguments == needed) return;
    throw Mistake(fmt::format("{} takes {} argument{}, and has {}", name, needed, needed == 1 ? "" : "s", arguments));
  }

  Operation apply_function(std::string_view name, std::span<Value const> arguments) {
    auto const& first = arguments.front();
    auto const& last = arguments.back();
    if (auto const type = number_type_named(name)) {
      return {{*type, fmt::format("convert<{}>({})", cpp_name(*type), first.code)}};
    }
    auto const& function = find_function(name);
    auto const own = fmt::format("sluice::{}", function.code);
    switch (function.rule) {
      case Rule::of_floats:
        return {call(own, common_float_type(first, last), arguments)};
      case Rule::rounds:
        return {is_float(first.type) ? call(own, first.type, arguments) : Value{first.type, first.code}};
      case Rule::keeps_type:
        if (name == "sign" && first.type == ColumnType::boolean) throw Mistake("a bool has no sign");
        return {call(function.code, common_type(first, last), arguments)};
      case Rule::tests:
        return {{ColumnType::boolean, fmt::format("std::{}(static_cast<double>({}))", function.code, first.code)}};
      case Rule::power:
        return apply_binary("**", first, last);
      case Rule::clip:
        return {in_common_type("minimum", in_common_type("maximum", first, arguments[1]), last)};
      case Rule::where:
        break;
    }
    return {choose(first, arguments[1], last)};
  }
}  // namespace sluice::detail
