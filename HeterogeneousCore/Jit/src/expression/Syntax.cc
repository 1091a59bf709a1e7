#include "HeterogeneousCore/Jit/src/expression/Syntax.h"

#include <algorithm>
#include <array>

#include "HeterogeneousCore/Jit/src/expression/Operations.h"

namespace sluice::detail {
  namespace {
    /// How much of a long line is shown on each side of the place.
    constexpr std::size_t shown_bytes = 50;

    bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80; }

    std::size_t characters_in(std::string_view text) {
      return text.size() - std::ranges::count_if(text, continues_character);
    }

    void collect_names(Node const& node, std::vector<std::string>& names) {
      auto const& token = node.token;
      bool const is_name = token.kind == Token::Kind::name || token.kind == Token::Kind::quoted_name;
      if (is_name && !node.is_call && !is_constant_name(token) && std::ranges::count(names, token.text) == 0) {
        names.push_back(token.text);
      }
      if (token.kind != Token::Kind::generator) {
        for (auto const& operand : node.operands) collect_names(operand, names);
        return;
      }
      collect_names(node.operands[1], names);
      bool const is_known = std::ranges::count(names, token.text) > 0;
      for (auto const& operand : node.operands) {
        if (&operand != &node.operands[1]) collect_names(operand, names);
      }
      if (!is_known) std::erase(names, token.text);
    }
  }  // namespace

}  // namespace sluice::detail

namespace sluice {
  void Expression::Syntax::fail(detail::Place place, std::string_view complaint) const {
    using namespace detail;
    auto const whole_character = [&](std::size_t at) {
      while (at > 0 && at < text.size() && continues_character(text[at])) --at;
      return std::min(at, text.size());
    };
    place.end = whole_character(std::min(place.end, place.begin + shown_bytes));
    Place const before{whole_character(place.begin - std::min(place.begin, shown_bytes)), place.begin};
    Place const shown{before.begin, whole_character(place.end + shown_bytes)};
    std::string_view const cut = shown.begin > 0 ? "..." : "";
    auto line = fmt::format("{}{}{}", cut, text_at(shown), shown.end < text.size() ? "..." : "");
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
    throw ConfigError("{}, character {}: {}\n  {}\n  {}{}", origin, characters_in(text_at({0, place.begin})) + 1,
                      complaint, line, std::string(cut.size() + characters_in(text_at(before)), ' '),
                      std::string(std::max<std::size_t>(characters_in(text_at(place)), 1), '^'));
  }

  std::vector<std::string> Expression::names() const {
    using namespace detail;
    std::vector<std::string> names;
    collect_names(syntax_->root, names);
    return names;
  }

  bool Expression::needs_whole_events() const { return detail::find_event_part(syntax_->root) != nullptr; }
}  // namespace sluice

namespace sluice::detail {

  bool is_comparison(std::string_view mark) {
    constexpr std::array marks{"==", "!=", "<", "<=", ">", ">="};
    return std::ranges::count(marks, mark) > 0;
  }

  Node const* find_event_part(Node const& node) {
    using enum Token::Kind;
    auto const& token = node.token;
    if (token.kind == member || token.kind == generator || token.kind == text) return &node;
    if (token.kind == mark && (token.text == "[" || token.text == ":")) return &node;
    if (node.is_call && !is_row_function(token.text, node.operands.size())) return &node;
    for (auto const& operand : node.operands) {
      if (auto const* const found = find_event_part(operand)) return found;
    }
    return nullptr;
  }

  bool is_constant_name(Token const& token) {
    constexpr std::array names{"pi", "inf", "nan", "true", "false", "True", "False"};
    return token.kind == Token::Kind::name && std::ranges::count(names, token.text) > 0;
  }
}  // namespace sluice::detail
