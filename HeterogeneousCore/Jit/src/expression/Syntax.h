#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "HeterogeneousCore/Jit/interface/Expressions.h"

namespace sluice::detail {
  /// Bytes of an expression's text.
  struct Place {
    std::size_t begin;
    std::size_t end;
  };

  struct Token {
    enum class Kind { whole_number, fraction, name, quoted_name, text, mark, member, generator, end };

    Kind kind;
    std::string text;  ///< A name or a text lacks its quotes, and a word like `and` is spelled as its mark.
    Place place;
  };

  /// A number or a name; a call, which has the function's name; or an operator, of which `?` has three operands.
  ///
  /// A `member` has its name and the object. `[` has a list and its subscript, and `:` a list and the two ends of a
  /// slice, with `end` for one that is left out. A `generator` has the name of its variable, and as operands its
  /// formula, its list and any condition.
  struct Node {
    Token token;
    std::vector<Node> operands = {};
    bool is_call = false;
    bool has_parentheses = false;
    Place place = token.place;  ///< With its operands.
    int depth = 1;
  };

}  // namespace sluice::detail

namespace sluice {
  struct Expression::Syntax {
    /// Shows the text, and marks the place.
    [[noreturn]] void fail(detail::Place place, std::string_view complaint) const;

    std::string_view text_at(detail::Place place) const {
      return std::string_view(text).substr(place.begin, place.end - place.begin);
    }

    std::string text;
    std::string origin;
    detail::Node root = {};
  };
}  // namespace sluice

namespace sluice::detail {

  inline constexpr std::string_view text_is_no_value =
      "expressions take no text, except as the argument of a correction; a column's name may stand in `backticks`";

  /// The last is `end`.
  std::vector<Token> split_into_tokens(Expression::Syntax const& syntax);

  bool is_comparison(std::string_view mark);

  /// The first part that needs a whole event and not just one row, or null.
  Node const* find_event_part(Node const& node);

  /// Like `pi` and `true`.
  bool is_constant_name(Token const& token);
}  // namespace sluice::detail
