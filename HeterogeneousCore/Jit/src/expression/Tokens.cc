#include <algorithm>
#include <array>

#include "HeterogeneousCore/Jit/src/expression/Syntax.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

namespace sluice::detail {
  namespace {
    using Kind = Token::Kind;

    /// A mark stands before those that it starts with.
    constexpr auto marks = std::to_array<std::string_view>({"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
                                                            "+",  "-",  "*",  "/",  "%",  "<",  ">",  "!",  "&",  "|",
                                                            "~",  "?",  ":",  "(",  ")",  "[",  "]",  ".",  ","});

    bool is_digit(char c) { return c >= '0' && c <= '9'; }
    bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
    bool is_in_name(char c) {
      return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || !is_ascii(c);
    }

    class Scanner {
     public:
      explicit Scanner(Expression::Syntax const& syntax) : syntax_(syntax), text_(syntax.text) {}

      Token next() {
        begin_ = at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
        if (at_ == text_.size()) return taken(Kind::end);
        if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
        if (is_in_name(peek())) return name();
        if (peek() == '`') return quoted(Kind::quoted_name, "name");
        if (peek() == '\'' || peek() == '"') return quoted(Kind::text, "text");
        return mark();
      }

     private:
      char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
      Token taken(Kind kind) const { return {kind, std::string(text_.substr(begin_, at_ - begin_)), {begin_, at_}}; }

      /// Takes all that could belong to it, so that "1.5f" is one wrong number.
      Token number() {
        bool const is_hexadecimal = peek() == '0' && (peek(1) == 'x' || peek(1) == 'X');
        bool is_whole = true;
        while (is_in_name(peek()) || peek() == '.') {
          bool const is_exponent = !is_hexadecimal && (peek() == 'e' || peek() == 'E');
          if (is_exponent || peek() == '.') is_whole = false;
          at_ += is_exponent && (peek(1) == '+' || peek(1) == '-') ? 2 : 1;
        }
        return taken(is_whole ? Kind::whole_number : Kind::fraction);
      }

      Token name() {
        while (is_in_name(peek())) ++at_;
        auto token = taken(Kind::name);
        if (token.text == "and") return {Kind::mark, "&&", token.place};
        if (token.text == "or") return {Kind::mark, "||", token.place};
        if (token.text == "not") return {Kind::mark, "!", token.place};
        return token;
      }

      Token quoted(Kind kind, std::string_view what) {
        auto const close = text_.find(peek(), at_ + 1);
        if (close == std::string_view::npos)
          syntax_.fail({begin_, text_.size()}, fmt::format("this {} has no closing {}", what, peek()));
        at_ = close + 1;
        return {kind, std::string(text_.substr(begin_ + 1, close - begin_ - 1)), {begin_, at_}};
      }

      Token mark() {
        auto const found = std::ranges::find_if(marks, [&](auto mark) { return text_.substr(at_).starts_with(mark); });
        at_ += found == marks.end() ? 1 : found->size();
        auto token = taken(Kind::mark);
        if (found != marks.end()) return token;
        if (token.text == "^") syntax_.fail(token.place, "there is no '^'; a power is written '**'");
        if (token.text == "=") syntax_.fail(token.place, "there is no '='; a test for equality is written '=='");
        syntax_.fail(token.place, fmt::format("{} has no meaning here", excerpt(token.text)));
      }

      Expression::Syntax const& syntax_;
      std::string_view text_;
      std::size_t begin_ = 0;
      std::size_t at_ = 0;
    };
  }  // namespace

  std::vector<Token> split_into_tokens(Expression::Syntax const& syntax) {
    Scanner scanner(syntax);
    std::vector<Token> tokens{scanner.next()};
    while (tokens.back().kind != Kind::end) tokens.push_back(scanner.next());
    return tokens;
  }
}  // namespace sluice::detail
