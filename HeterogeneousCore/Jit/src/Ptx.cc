#include "HeterogeneousCore/Jit/src/Ptx.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace sluice::detail {
  namespace {
    /// Takes the next word or mark off the text, without comments. Empty at the end.
    std::string_view take_token(std::string_view& text) {
      auto const take = [&](std::size_t count) {
        auto const taken = text.substr(0, count);
        text.remove_prefix(taken.size());
        return taken;
      };
      while (true) {
        take(text.find_first_not_of(" \t\r\n"));
        if (text.starts_with("//")) {
          take(text.find('\n'));
        } else if (text.starts_with("/*")) {
          take(text.find("*/"));
          take(2);
        } else {
          return take(std::max<std::size_t>(text.find_first_of(" \t\r\n(),;{}"), 1));
        }
      }
    }

    /// The widths in a list like ".param .b32 x, .param .f64 y)".
    std::vector<int> take_widths(std::string_view& text) {
      std::vector<int> widths;
      for (auto token = take_token(text); !token.empty() && token != ")"; token = take_token(text)) {
        int bits = 0;
        if (token.size() > 2 && token[0] == '.') std::from_chars(token.data() + 2, token.data() + token.size(), bits);
        if (bits > 0) widths.push_back(bits);
      }
      return widths;
    }
  }  // namespace

  bool is_ptx(std::string_view text) { return take_token(text) == ".version"; }

  std::vector<PtxFunction> visible_functions(std::string_view ptx) {
    std::vector<PtxFunction> functions;
    std::string_view before;
    for (auto token = take_token(ptx); !token.empty(); before = token, token = take_token(ptx)) {
      if (before != ".visible" || token != ".func") continue;
      PtxFunction function{std::string(take_token(ptx)), 0, {}};
      if (function.name == "(") {
        for (int const bits : take_widths(ptx)) function.result_bits += bits;
        function.name = take_token(ptx);
      }
      if (take_token(ptx) == "(") function.parameter_bits = take_widths(ptx);
      if (std::ranges::count(functions, function.name, &PtxFunction::name) == 0) functions.push_back(function);
    }
    return functions;
  }
}  // namespace sluice::detail
