#include "HeterogeneousCore/Jit/src/Ptx.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "HeterogeneousCore/Utilities/interface/Suggest.h"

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

    struct PtxFunction {
      std::string name;
      int result_bits;  ///< 0 if it returns nothing.
      std::vector<int> parameter_bits;
    };

    std::vector<PtxFunction> device_functions(std::string_view ptx) {
      std::vector<PtxFunction> functions;
      std::string_view before;
      for (auto token = take_token(ptx); !token.empty(); before = token, token = take_token(ptx)) {
        if (before == ".extern" || token != ".func") continue;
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

    PtxFunction find_function(Program const& program, std::string_view ptx) {
      auto const mangled = fmt::format("{}{}", program.name.size(), program.name);
      std::vector<PtxFunction> found;
      std::vector<std::string> names;
      for (auto const& function : device_functions(ptx)) {
        if (function.name == program.name) return function;
        if (function.name.starts_with("_Z") && function.name.find(mangled) != std::string::npos) {
          found.push_back(function);
        }
        names.push_back(function.name);
      }
      if (found.size() == 1) return found.front();
      throw ConfigError("{} has {} device function '{}'{}\n{}", program.subject, found.empty() ? "no" : "more than one",
                        program.name, suggest(program.name, names), program.advice);
    }

    /// The width of the first store through the function's first parameter, or 0 if there is no plain one.
    int stored_bits(std::string_view ptx, std::string const& function) {
      auto const parameter = fmt::format("[{}_param_0]", function);
      std::string address;
      std::array<std::string_view, 4> last{};
      for (auto token = take_token(ptx); !token.empty(); token = take_token(ptx)) {
        last = {last[1], last[2], last[3], token};
        if (token == parameter) address = fmt::format("[{}]", last[1]);
        if (token != address || !last[2].starts_with("st.")) continue;
        int bits = 0;
        auto const width = last[2].substr(last[2].find_last_not_of("0123456789") + 1);
        std::from_chars(width.data(), width.data() + width.size(), bits);
        return bits;
      }
      return 0;
    }

    int passed_bits(Column const& column) { return size_of(column.type) == 8 ? 64 : 32; }
  }  // namespace

  bool is_ptx(std::string_view text) { return take_token(text) == ".version"; }

  PtxCall find_call(Program const& program, std::string_view ptx) {
    auto const function = find_function(program, ptx);
    auto const& [inputs, parameters, outputs] = program.signature;
    std::vector<int> bits;
    std::ranges::transform(inputs, std::back_inserter(bits), passed_bits);
    std::ranges::transform(parameters, std::back_inserter(bits), passed_bits);
    if (function.parameter_bits == bits && function.result_bits == passed_bits(outputs[0]))
      return {function.name, false};
    bits.insert(bits.begin(), 64);
    if (program.linked_kind == CodeKind::ptx && function.name.starts_with("_ZN") && function.parameter_bits == bits &&
        function.result_bits == 32) {
      auto const stored = stored_bits(ptx, function.name);
      if (stored == 0 || std::cmp_equal(stored, 8 * size_of(outputs[0].type))) return {function.name, true};
      throw ConfigError("in {}, '{}' gives a result of {} bits. {}", program.subject, program.name, stored,
                        program.advice);
    }
    throw ConfigError("in {}, '{}' takes values of {} bits and returns one of {}. {}", program.subject, program.name,
                      function.parameter_bits, function.result_bits, program.advice);
  }
}  // namespace sluice::detail
