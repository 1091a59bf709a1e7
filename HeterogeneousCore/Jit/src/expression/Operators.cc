#include <fmt/format.h>

#include "HeterogeneousCore/Jit/src/expression/Operations.h"

namespace sluice::detail {
  namespace {
    using enum ColumnType;

    constexpr std::string_view by_zero = "divides a whole number by zero";
    constexpr std::string_view negative_power = "raises a whole number to a negative power";

    /// A result past this is refused anyway.
    WholeNumber saturating_product(WholeNumber a, WholeNumber b) {
      constexpr auto large = WholeNumber{1} << 100;
      WholeNumber product = 0;
      return __builtin_mul_overflow(a, b, &product) || product > large || product < -large ? large : product;
    }

    WholeNumber whole_power(WholeNumber base, WholeNumber exponent) {
      // Past this only 0, 1 and -1 have a result, and it depends on parity alone.
      constexpr int most = 100;
      WholeNumber result = 1;
      for (auto left = exponent > most ? most + exponent % 2 : exponent; left > 0; --left) {
        result = saturating_product(result, base);
      }
      return result;
    }

    /// Whole numbers in the text are exact, as Python's are.
    WholeNumber fold(std::string_view mark, WholeNumber a, WholeNumber b) {
      if (mark == "+") return a + b;
      if (mark == "-") return a - b;
      if (mark == "*") return saturating_product(a, b);
      if (mark == "&") return a & b;
      if (mark == "|") return a | b;
      if (mark == "**") return whole_power(a, b);
      if (mark == "<<" || mark == ">>") {
        if (b < 0) throw Mistake("this shifts by a negative number");
        return mark == "<<" ? saturating_product(a, whole_power(2, b))
                            : a >> static_cast<int>(std::min<WholeNumber>(b, 100));
      }
      auto const remainder = (a % b + b) % b;
      return mark == "%" ? remainder : (a - remainder) / b;
    }

    Value compare(std::string_view mark, Value const& a, Value const& b) {
      auto const type = common_type(a, b);
      auto const loses = [&](Value const& value) {
        return value.whole && !is_float(type) && !holds(type, *value.whole);
      };
      if (!is_float(a.type) && !is_float(b.type) && (is_float(type) || loses(a) || loses(b))) {
        return {boolean, fmt::format("order({}, {}) {} 0", a.code, b.code, mark)};
      }
      return {boolean, fmt::format("{} {} {}", code_as(a, type), mark, code_as(b, type))};
    }

    /// NumPy has these three, and they are what people mean.
    std::optional<std::string> simple_power(std::string const& base, Value const& exponent) {
      auto const known = exponent.whole ? static_cast<double>(*exponent.whole) : exponent.fraction;
      if (known == 2) return fmt::format("{0} * {0}", base);
      if (known == 0.5) return fmt::format("sluice::sqrt({})", base);
      if (known == -1) return fmt::format("1 / {}", base);
      return std::nullopt;
    }

    Operation power(ColumnType type, std::string const& base, Value const& exponent) {
      if (is_float(type)) {
        if (auto code = simple_power(base, exponent)) return {{type, std::move(*code)}};
      } else if (exponent.whole && *exponent.whole < 0) {
        return {{type, base}, "true", negative_power};
      }
      Value const result{type, fmt::format("power({}, {})", base, code_as(exponent, type))};
      if (is_float(type) || exponent.whole || !is_signed_integer(exponent.type)) return {result};
      return {result, exponent.code + " < 0", negative_power};
    }

    Operation floor_division(std::string_view mark, ColumnType type, std::string const& dividend,
                             Value const& divisor) {
      Value const result{type, fmt::format("divide({}, {}).{}", dividend, code_as(divisor, type),
                                           mark == "%" ? "remainder" : "quotient")};
      if (!is_float(type) && divisor.whole == 0) return {result, "true", by_zero};
      if (is_float(type) || divisor.whole) return {result};
      return {result, divisor.code + " == 0", by_zero};
    }

    Operation compute(std::string_view mark, Value const& a, Value const& b) {
      auto type = common_type(a, b);
      if (mark == "/" && !is_float(type)) type = float64;
      if (type == boolean) {
        if (mark == "-") throw Mistake("'-' does not take two bools; write '!=', or convert one with int32()");
        if (mark == "+" || mark == "|") return {{type, fmt::format("{} || {}", a.code, b.code)}};
        if (mark == "*" || mark == "&") return {{type, fmt::format("{} && {}", a.code, b.code)}};
        type = int8;
      }
      auto const left = code_as(a, type);
      if (mark == "**") return power(type, left, b);
      if (mark == "//" || mark == "%") return floor_division(mark, type, left, b);
      auto const right = code_as(b, type);
      auto const call = [&](std::string_view function) {
        return Operation{{type, fmt::format("{}({}, {})", function, left, right)}};
      };
      if (mark == "+") return call("add");
      if (mark == "-") return call("subtract");
      if (mark == "*") return call("multiply");
      if (mark != "/" && is_float(type)) {
        throw Mistake(fmt::format("'{}' needs whole numbers of a common type, and has {} and {}", mark, name_of(a.type),
                                  name_of(b.type)));
      }
      if (mark == "<<") return call("shift_left");
      if (mark == ">>") return call("shift_right");
      return {{type, fmt::format("{} {} {}", left, mark, right)}};
    }
  }  // namespace

  std::string truth_of(Value const& value) {
    return value.type == boolean ? value.code : fmt::format("({} != 0)", value.code);
  }

  Value apply_unary(std::string_view mark, Value const& a) {
    if (mark == "!" || (mark == "~" && a.type == boolean)) return {boolean, fmt::format("!{}", truth_of(a))};
    if (mark == "~") {
      if (is_float(a.type)) throw Mistake(fmt::format("'~' needs a whole number, and has {}", name_of(a.type)));
      return a.whole ? Value::of_whole(~*a.whole) : Value{a.type, fmt::format("~{}", a.code)};
    }
    if (a.type == boolean) throw Mistake("a bool has no sign; write '!', or convert it with int32()");
    if (mark == "+") return a;
    if (a.whole) return Value::of_whole(-*a.whole);
    if (a.fraction) return Value::of_fraction(-*a.fraction);
    return {a.type, fmt::format("negate({})", a.code), a.is_weak};
  }

  Operation apply_binary(std::string_view mark, Value const& a, Value const& b) {
    if (is_comparison(mark)) return {compare(mark, a, b)};
    // Python gives a float here, where NumPy would refuse.
    bool const gives_fraction = mark == "/" || (mark == "**" && b.whole && *b.whole < 0);
    if (a.whole && b.whole == 0 && (mark == "//" || mark == "%")) return {a, "true", by_zero};
    if (a.whole && b.whole && !gives_fraction) return {Value::of_whole(fold(mark, *a.whole, *b.whole))};
    auto operation = compute(mark, a.whole && b.whole ? Value::of_fraction(static_cast<double>(*a.whole)) : a, b);
    operation.result.is_weak = a.is_weak && b.is_weak;
    return operation;
  }

  Operation apply_node(Node const& node, std::vector<Value> const& values) {
    auto const& mark = node.token.text;
    if (node.is_call) return apply_function(mark, values);
    if (values.size() == 1) return {apply_unary(mark, values[0])};
    if (values.size() == 3) return {choose(values[0], values[1], values[2])};
    if (mark != "&&" && mark != "||") return apply_binary(mark, values[0], values[1]);
    return {{ColumnType::boolean, fmt::format("{} {} {}", truth_of(values[0]), mark, truth_of(values[1]))}};
  }

  Value choose(Value const& condition, Value const& a, Value const& b) {
    auto const type = common_type(a, b);
    return {type, fmt::format("{} ? {} : {}", truth_of(condition), code_as(a, type), code_as(b, type))};
  }
}  // namespace sluice::detail
