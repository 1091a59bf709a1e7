#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "HeterogeneousCore/Jit/src/Program.h"
#include "HeterogeneousCore/Jit/src/Ptx.h"
#include "HeterogeneousCore/Jit/src/SourceFiles.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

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

      void add_views(Schema const& columns, std::string_view constness, std::size_t check_word) {
        for (auto const& column : columns) {
          auto const cell = fmt::format("{}{}", cpp_name(column.type), constness);
          bool const has_rows = column.shape == ColumnShape::rows;
          add(fmt::format("View<{}>", cell), column.name,
              fmt::format("Word::view<{}>(words + {}, words[{}], i, {})", cell, word, check_word,
                          has_rows ? "holds_row" : "false"));
          auto const size = fmt::format("Word::resolve_size(words + {})", word);
          sizes += has_rows ? fmt::format("sluice_rows = (sluice::min)(sluice_rows, {}); ", size) : size + "; ";
          word += 3;
        }
      }

      int word = 0;
      std::string sizes;  ///< Statements that resolve the views' sizes.
      std::vector<std::string> types;
      std::vector<std::string> shown;
      std::vector<std::string> arguments;
    };

    void call_cpp(Program& program, std::string code, std::filesystem::path const& file) {
      program.takes_views = true;
      program.add_check(fmt::format("kernel '{}'", program.name));
      Call call;
      call.add("Index", "i", "i");
      call.add_views(program.signature.inputs, " const", program.words() - 1);
      call.add_parameters(program.signature.parameters);
      call.add_views(program.signature.outputs, "", program.words() - 1);
      program.advice = fmt::format("The call is {}({}).", program.name, fmt::join(call.shown, ", "));
      if (code.find("namespace sluice {") != std::string::npos) {
        program.advice += " The source is compiled inside the namespace sluice, and must not open that itself.";
      }
      program.set_code(fmt::format("{}namespace sluice::user {{\n#include \"{}\"\n}}", math_header,
                                   add_source(program.headers, std::move(code), file)),
                       fmt::format("user::{0}({1}); static_assert(std::is_same_v<decltype(user::{0}({1})), void>, "
                                   "\"the function must write to its outputs, and return nothing\");",
                                   program.name, fmt::join(call.arguments, ", ")),
                       fmt::format("Index sluice_rows = max_index; {}return sluice_rows;", call.sizes));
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
      bool const is_lto = program.linked_kind == CodeKind::lto_ir;
      if (is_lto) program.advice += " It needs C linkage, which in Numba is abi=\"c\".";
      auto const [symbol, has_numba_convention] =
          is_lto ? PtxCall{program.name, false} : find_call(program, program.linked);
      check_name(symbol);
      auto body = fmt::format("{} = ::{}({});", target, symbol, fmt::join(call.arguments, ", "));
      if (has_numba_convention) {
        program.add_check(fmt::format("row {{}}: '{}' raised an exception", program.name));
        call.types.insert(call.types.begin(), std::exchange(result, "int") + "*");
        call.arguments.insert(call.arguments.begin(), "&" + target);
        body = fmt::format("words[{}].check().require(::{}({}) == 0, i);", call.word + 1, symbol,
                           fmt::join(call.arguments, ", "));
      }
      auto declarations =
          fmt::format("{}extern \"C\" {} {}({});", math_header, result, symbol, fmt::join(call.types, ", "));
      // LTO does not check a call, and drops a function that it has inlined. This keeps it in the PTX for a check.
      if (is_lto)
        declarations += fmt::format("\n__global__ void sluice_keep(decltype(&{0})* to) {{ *to = {0}; }}", symbol);
      program.set_code(declarations, body);
    }
  }  // namespace

  Program function_program(std::string code, std::filesystem::path const& file, std::string const& function,
                           JitSignature signature) {
    check_name(function);
    check_types(signature);
    Program program;
    program.is_users_code = true;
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
