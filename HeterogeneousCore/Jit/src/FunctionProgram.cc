#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "HeterogeneousCore/Jit/src/Program.h"
#include "HeterogeneousCore/Jit/src/Ptx.h"
#include "HeterogeneousCore/Jit/src/SourceFiles.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

// Programs that call a user's function. Of the user's text only the function's name enters the code that is made here.

namespace sluice::detail {
  namespace {
    constexpr std::string_view lto_ir_start = "\xED\x43\x4E\x7F";
    constexpr std::string_view math_header = "#include \"HeterogeneousCore/Jit/src/embedded/KernelMath.h\"\n";

    void check_name(std::string const& function) {
      auto const is_allowed = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == ':' || c == '$'; };
      if (function.empty() || !std::ranges::all_of(function, is_allowed)) {
        throw ConfigError("{} is not the name of a function", excerpt(function));
      }
    }

    void check_types(JitSignature const& signature) {
      for (auto const* const part : {&signature.inputs, &signature.parameters, &signature.outputs}) {
        for (auto const& column : *part) {
          if (column.type == ColumnType::text || column.shape == ColumnShape::links) {
            throw ConfigError("{} is {}, and a kernel takes only numbers", excerpt(column.name), describe_type(column));
          }
        }
      }
    }

    struct Call {
      void add(std::string const& type, std::string const& name, std::string argument) {
        types.push_back(type);
        shown.push_back(fmt::format("{} {}", type, name));
        arguments.push_back(std::move(argument));
      }

      void add_parameters(Schema const& parameters) {
        for (auto const& parameter : parameters) {
          auto const type = cpp_name(parameter.type);
          add(type, parameter.name, fmt::format("words[{}].value<{}>()", word++, type));
        }
      }

      void add_views(Schema const& columns, std::string_view constness) {
        for (auto const& column : columns) {
          auto const cell = fmt::format("{}{}", cpp_name(column.type), constness);
          add(fmt::format("View<{}>", cell), column.name,
              fmt::format("Word::view<{}>(words + {}, checked)", cell, word));
          word += 3;
        }
      }

      int word = 0;
      std::vector<std::string> types;
      std::vector<std::string> shown;
      std::vector<std::string> arguments;
    };

    void call_cpp(Program& program, std::string code, std::filesystem::path const& file) {
      program.takes_views = true;
      Call call;
      call.add("Index", "i", "i");
      call.add_views(program.signature.inputs, " const");
      call.add_parameters(program.signature.parameters);
      call.add_views(program.signature.outputs, "");
      program.advice = fmt::format("The call is {}({}).", program.name, fmt::join(call.shown, ", "));
      // Inside Sluice's namespace a plain `sin` is Sluice's, and not CUDA's, which has other bits.
      program.set_code(fmt::format("{}namespace sluice::user {{\n#include \"{}\"\n}}", math_header,
                                   add_source(program.headers, std::move(code), file)),
                       fmt::format("user::{}({});", program.name, fmt::join(call.arguments, ", ")));
    }

    /// By its symbol, or else by its name within a mangled one.
    PtxFunction find_in_ptx(Program const& program) {
      auto const functions = visible_functions(program.linked);
      auto const mangled = fmt::format("{}{}", program.name.size(), program.name);
      std::vector<PtxFunction> found;
      std::vector<std::string> names;
      for (auto const& function : functions) {
        if (function.name == program.name) return function;
        if (function.name.starts_with("_Z") && function.name.find(mangled) != std::string::npos)
          found.push_back(function);
        names.push_back(function.name);
      }
      if (found.size() == 1) return found.front();
      throw ConfigError("{} has {} device function '{}'{}", program.subject, found.empty() ? "no" : "more than one",
                        program.name, suggest(program.name, names));
    }

    int passed_bits(Column const& column) { return size_of(column.type) == 8 ? 64 : 32; }

    /// Numba's own convention returns a status, and takes the place for the result first.
    bool has_numba_convention(Program const& program, PtxFunction const& function) {
      auto const& [inputs, parameters, outputs] = program.signature;
      std::vector<int> bits;
      std::ranges::transform(inputs, std::back_inserter(bits), passed_bits);
      std::ranges::transform(parameters, std::back_inserter(bits), passed_bits);
      if (function.parameter_bits == bits && function.result_bits == passed_bits(outputs[0])) return false;
      bits.insert(bits.begin(), 64);
      if (function.name.starts_with("_ZN") && function.parameter_bits == bits && function.result_bits == 32)
        return true;
      throw ConfigError("in {}, '{}' takes values of {} bits and returns {}. {}", program.subject, program.name,
                        function.parameter_bits, function.result_bits, program.advice);
    }

    void call_linked(Program& program) {
      auto const& [inputs, parameters, outputs] = program.signature;
      if (outputs.size() != 1) throw ConfigError("a function in PTX or LTO-IR has one output, which it returns");
      Call call;
      for (auto const& input : inputs) {
        auto const type = cpp_name(input.type);
        call.add(type, input.name,
                 fmt::format("words[{}].pointer<{} const>()[{}]", call.word++, type,
                             input.shape == ColumnShape::rows ? "i" : "0"));
      }
      call.add_parameters(parameters);
      auto result = cpp_name(outputs[0].type);
      program.advice = fmt::format("The call is {} {}({}).", result, program.name, fmt::join(call.shown, ", "));
      auto const target = fmt::format("words[{}].pointer<{}>()[i]", call.word, result);
      auto const in_ptx = program.linked_kind == CodeKind::ptx ? std::optional(find_in_ptx(program)) : std::nullopt;
      auto const symbol = in_ptx ? in_ptx->name : program.name;
      check_name(symbol);
      auto body = fmt::format("{} = ::{}({});", target, symbol, fmt::join(call.arguments, ", "));
      if (in_ptx && has_numba_convention(program, *in_ptx)) {
        program.add_check(fmt::format("row {{}}: '{}' raised an exception", program.name));
        call.types.insert(call.types.begin(), std::exchange(result, "int") + "*");
        call.arguments.insert(call.arguments.begin(), "&" + target);
        body = fmt::format("words[{}].check().require(::{}({}) == 0, i);", call.word + 1, symbol,
                           fmt::join(call.arguments, ", "));
      }
      program.set_code(
          fmt::format("{}extern \"C\" {} {}({});", math_header, result, symbol, fmt::join(call.types, ", ")), body);
    }
  }  // namespace

  Program function_program(std::string code, std::filesystem::path const& file, std::string const& function,
                           JitSignature signature) {
    check_name(function);
    check_types(signature);
    Program program;
    program.name = function;
    program.signature = std::move(signature);
    program.subject = file.empty() ? "the source" : fmt::format("'{}'", file.string());
    program.linked_kind = code.starts_with(lto_ir_start) ? CodeKind::lto_ir
                          : is_ptx(code)                 ? CodeKind::ptx
                                                         : CodeKind::cpp;
    if (program.linked_kind == CodeKind::cpp) {
      call_cpp(program, std::move(code), file);
    } else {
      program.linked = std::move(code);
      call_linked(program);
    }
    return program;
  }
}  // namespace sluice::detail
