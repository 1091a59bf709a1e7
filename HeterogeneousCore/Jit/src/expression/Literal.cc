#include "HeterogeneousCore/Jit/src/expression/Literal.h"

#include <charconv>
#include <limits>
#include <numbers>

#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

namespace sluice::detail {
  namespace {
    template <class Number, class... Base>
    Number parse(Token const& token, std::string const& digits, Base... base) {
      Number number{};
      auto const* const end = digits.data() + digits.size();
      auto const [stop, failure] = std::from_chars(digits.data(), end, number, base...);
      if (stop != end || failure == std::errc::invalid_argument)
        throw Mistake(excerpt(token.text) + " is not a number");
      if (failure == std::errc()) return number;
      throw Mistake(sizeof...(base) > 0 ? "this whole number needs more than 64 bits; write it with a point"
                                        : "this number is outside the range of float64");
    }

    Value number(Token const& token) {
      auto digits = token.text;
      std::erase(digits, '_');
      if (token.kind == Token::Kind::fraction) return Value::of_fraction(parse<double>(token, digits));
      int const base = digits.find_first_of("xX") == 1 ? 16 : digits.find_first_of("bB") == 1 ? 2 : 10;
      if (base != 10 && digits[0] == '0') return Value::of_whole(parse<std::uint64_t>(token, digits.substr(2), base));
      auto const whole = parse<std::uint64_t>(token, digits, 10);
      if (whole != 0 && digits[0] == '0')
        throw Mistake("a whole number must not start with 0, which C++ takes for octal");
      return Value::of_whole(whole);
    }
  }  // namespace

  Value flag(bool value) { return {ColumnType::boolean, value ? "true" : "false"}; }

  Value literal(Token const& token) {
    if (token.kind != Token::Kind::name) return number(token);
    if (token.text == "pi") return Value::of_fraction(std::numbers::pi);
    if (token.text == "inf") return Value::of_fraction(std::numeric_limits<double>::infinity());
    if (token.text == "nan") return Value::of_fraction(std::numeric_limits<double>::quiet_NaN());
    return flag(token.text == "true" || token.text == "True");
  }
}  // namespace sluice::detail
