#include <algorithm>

#include "HeterogeneousCore/Jit/src/expression/Syntax.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

namespace sluice::detail {
  namespace {
    using Kind = Token::Kind;

    constexpr std::size_t longest_text = 20'000;
    // These bound the recursion, here and in all that walks the tree.
    constexpr int deepest_nesting = 100;
    constexpr int deepest_tree = 400;

    /// How tightly a binary operator other than `**` binds; 0 if the token is none.
    int precedence(Token const& token) {
      if (token.kind != Kind::mark) return 0;
      auto const& mark = token.text;
      if (mark == "||") return 1;
      if (mark == "&&") return 2;
      if (mark == "|") return 3;
      if (mark == "&") return 4;
      if (is_comparison(mark)) return 5;
      if (mark == "<<" || mark == ">>") return 6;
      if (mark == "+" || mark == "-") return 7;
      return mark == "*" || mark == "/" || mark == "//" || mark == "%" ? 8 : 0;
    }

    class Parser {
     public:
      explicit Parser(Expression::Syntax const& syntax) : syntax_(syntax), tokens_(split_into_tokens(syntax)) {}

      Node whole() {
        auto node = conditional();
        if (next().kind != Kind::end) expected("an operator");
        return node;
      }

     private:
      class Nesting {
       public:
        explicit Nesting(Parser& parser) : level_(parser.nesting_) {
          if (++level_ <= deepest_nesting) return;
          parser.syntax_.fail(parser.next().place, fmt::format("it nests more than {} deep", deepest_nesting));
        }
        Nesting(Nesting const&) = delete;
        Nesting& operator=(Nesting const&) = delete;
        ~Nesting() { --level_; }

       private:
        int& level_;
      };

      Token const& next() const { return tokens_[at_]; }
      Token take() { return tokens_[at_++]; }
      bool is_at(std::string_view mark) const { return next().kind == Kind::mark && next().text == mark; }

      [[noreturn]] void expected(std::string_view what) const {
        auto const found =
            next().kind == Kind::end ? "the text ends" : "there is " + excerpt(syntax_.text_at(next().place));
        syntax_.fail(next().place, fmt::format("{} is expected, but {}", what, found));
      }

      Token expect(std::string_view mark) {
        if (!is_at(mark)) expected(fmt::format("'{}'", mark));
        return take();
      }

      void add_operand(Node& node, Node operand) const {
        node.place = {std::min(node.place.begin, operand.place.begin), std::max(node.place.end, operand.place.end)};
        node.depth = std::max(node.depth, operand.depth + 1);
        if (node.depth > deepest_tree) {
          syntax_.fail(node.token.place, fmt::format("more than {} operations follow from one another", deepest_tree));
        }
        node.operands.push_back(std::move(operand));
      }

      /// Refuses what C++ and Python would group in different ways.
      void check_grouping(Token const& mark, Node const& operand) const {
        if (operand.has_parentheses || operand.token.kind != Kind::mark || mark.text == "&&" || mark.text == "||")
          return;
        if (syntax_.text_at(operand.token.place) == "not") {
          syntax_.fail(operand.token.place, "parentheses must show how far this 'not' reaches");
        }
        if (!is_comparison(operand.token.text)) return;
        syntax_.fail(mark.place,
                     is_comparison(mark.text)
                         ? "comparisons do not chain; write a < b && b < c, or add parentheses"
                         : fmt::format("put the comparison beside '{0}' in parentheses, or write '{0}{0}'", mark.text));
      }

      Node conditional() {
        Nesting const nesting(*this);
        auto condition = binary(1);
        if (!is_at("?")) return condition;
        Node node{take()};
        add_operand(node, std::move(condition));
        add_operand(node, conditional());
        expect(":");
        add_operand(node, conditional());
        return node;
      }

      Node binary(int weakest) {
        auto left = unary();
        while (precedence(next()) >= weakest) {
          Node node{take()};
          add_operand(node, std::move(left));
          add_operand(node, binary(precedence(node.token) + 1));
          for (auto const& operand : node.operands) check_grouping(node.token, operand);
          left = std::move(node);
        }
        return left;
      }

      /// `**` binds more tightly than a sign to its left, and less than one to its right.
      Node unary() {
        std::optional<Node> base;
        if (!is_at("-") && !is_at("+") && !is_at("!") && !is_at("~")) {
          base = postfix();
          if (!is_at("**")) return std::move(*base);
        }
        Nesting const nesting(*this);
        Node node{take()};
        if (base) add_operand(node, std::move(*base));
        add_operand(node, unary());
        return node;
      }

      bool is_at_word(std::string_view word) const { return next().kind == Kind::name && next().text == word; }

      Token expect_name(std::string_view what) {
        if (next().kind != Kind::name && next().kind != Kind::quoted_name) expected(what);
        return take();
      }

      Node postfix() {
        auto node = primary();
        while (is_at(".") || is_at("[")) {
          Node outer{take()};
          add_operand(outer, std::move(node));
          if (outer.token.text == ".") {
            outer.token = expect_name("the name of a member");
            outer.token.kind = Kind::member;
            outer.place.end = outer.token.place.end;
          } else {
            add_subscript(outer);
          }
          node = std::move(outer);
        }
        return node;
      }

      void add_subscript(Node& node) {
        auto const unless_at = [&](std::string_view mark) {
          return is_at(mark) ? Node{{Kind::end, "", next().place}} : conditional();
        };
        add_operand(node, unless_at(":"));
        if (is_at(":")) {
          node.token.text = take().text;
          add_operand(node, unless_at("]"));
        }
        node.place.end = expect("]").place.end;
      }

      /// `for`, `in` and `if` are words only here, so columns may have these names.
      Node generator(Node formula) {
        take();
        Node node{expect_name("a name for each item")};
        node.token.kind = Kind::generator;
        add_operand(node, std::move(formula));
        if (!is_at_word("in")) expected("'in'");
        take();
        add_operand(node, conditional());
        if (!is_at_word("if")) return node;
        take();
        add_operand(node, conditional());
        return node;
      }

      Node primary() {
        if (is_at("[")) {
          auto const begin = take().place.begin;
          auto formula = conditional();
          if (!is_at_word("for")) expected("'for'");
          auto list = generator(std::move(formula));
          list.place = {begin, expect("]").place.end};
          list.has_parentheses = true;
          return list;
        }
        if (is_at("(")) {
          auto const begin = take().place.begin;
          auto inner = conditional();
          inner.place = {begin, expect(")").place.end};
          inner.has_parentheses = true;
          return inner;
        }
        if (next().kind == Kind::mark || next().kind == Kind::end) expected("a number, a name or '('");
        Node node{take()};
        if (node.token.kind != Kind::name || !is_at("(")) return node;
        node.is_call = true;
        take();
        while (!is_at(")") && next().kind != Kind::end) {
          if (!node.operands.empty()) expect(",");
          auto argument = conditional();
          add_operand(node, is_at_word("for") ? generator(std::move(argument)) : std::move(argument));
        }
        node.place.end = expect(")").place.end;
        return node;
      }

      Expression::Syntax const& syntax_;
      std::vector<Token> tokens_;
      std::size_t at_ = 0;
      int nesting_ = 0;
    };
  }  // namespace

}  // namespace sluice::detail

namespace sluice {
  Expression::Expression(std::string text, std::string origin) {
    if (text.size() > detail::longest_text)
      throw ConfigError("{} is longer than {} bytes", origin, detail::longest_text);
    auto const syntax = std::make_shared<Syntax>(Syntax{std::move(text), std::move(origin)});
    syntax->root = detail::Parser(*syntax).whole();
    syntax_ = syntax;
  }
}  // namespace sluice
