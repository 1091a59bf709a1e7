#include "HeterogeneousCore/Jit/src/Compiler.h"

#include <sstream>

#include "HeterogeneousCore/Jit/src/EmbeddedHeaders.h"

namespace sluice::detail {
  namespace {
    constexpr int most_log_lines = 12;
    constexpr std::size_t longest_log_line = 240;

    bool is_scaffolding(std::string_view line) {
      auto const start = line.find_first_not_of(' ');
      if (start == std::string_view::npos) return true;
      line.remove_prefix(start);
      return line.starts_with("In file included from") || line.starts_with("from ") ||
             line.starts_with("compilation terminated") || line.find("run_program(") != std::string_view::npos ||
             line.find("detected in the compilation of") != std::string_view::npos;
    }
  }  // namespace

  std::vector<std::string> common_options(Program const& program) {
    std::vector<std::string> options{"-std=c++20", "-DSLUICE_JIT",
                                     fmt::format("-DSLUICE_WORDS={}", std::max<std::size_t>(program.words(), 1))};
    if (!program.takes_views)
      options.emplace_back(program.takes_events ? "-DSLUICE_WHOLE_EVENTS" : "-DSLUICE_OWN_ROW_ONLY");
    return options;
  }

  void require_cpp(Program const& program) {
    if (program.linked_kind == CodeKind::cpp) return;
    throw Unavailable("{} is {}, which runs only on the cuda back end", program.subject,
                      program.linked_kind == CodeKind::ptx ? "PTX" : "LTO-IR");
  }

  std::vector<Header> all_headers(Program const& program) {
    auto headers = program.headers;
    for (auto const& [name, text] : embedded_headers()) {
      if (std::string_view(name) != placeholder_header) headers.push_back({name, text});
    }
    return headers;
  }

  void throw_compile_error(Program const& program, std::string_view target, std::string const& log) {
    std::istringstream lines(log);
    std::string shown;
    int count = 0;
    bool was_left_out = false;
    for (std::string line; count <= most_log_lines && std::getline(lines, line);) {
      bool const is_mark = line.find_first_not_of(" |^~") == std::string::npos;
      was_left_out = is_scaffolding(line) || (was_left_out && is_mark);
      if (was_left_out) continue;
      if (line.size() > longest_log_line) line.replace(line.rfind(' ', longest_log_line) + 1, line.size(), "...");
      shown += "\n  " + (++count > most_log_lines ? "..." : line);
    }
    throw ConfigError("{} does not compile for {}:{}{}", program.subject, target, shown,
                      program.advice.empty() ? "" : "\n" + program.advice);
  }

  std::string cache_key(Program const& program, Compiler const& compiler) {
    std::string key;
    auto const add = [&](std::string_view part) { key += fmt::format("{}:{}", part.size(), part); };
    add(compiler.identity());
    add(embedded_digest());
    add(program.name);
    add(program.linked);
    for (auto const& header : program.headers) {
      add(header.name);
      add(header.text);
    }
    return key;
  }
}  // namespace sluice::detail
