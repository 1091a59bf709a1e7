#include "HeterogeneousCore/Jit/src/SourceFiles.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstring>
#include <map>

#include "HeterogeneousCore/Jit/src/EmbeddedHeaders.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    constexpr std::size_t largest_source = std::size_t{16} << 20;
    constexpr std::size_t most_files = 200;

    std::string plain_text(std::string text, std::string const& name) {
      if (text.find('\0') != std::string::npos) throw ConfigError("{} is not C++ in UTF-8 or ASCII", name);
      if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
      boost::replace_all(text, "\r\n", "\n");
      std::ranges::replace(text, '\r', '\n');
      // The second line break ends a final line that has a backslash.
      return text + "\n\n";
    }

    /// Passes over spaces, block comments and joins of lines.
    std::string_view skip_blanks(std::string_view text) {
      while (true) {
        if (text.starts_with("/*")) {
          text.remove_prefix(std::min(text.find("*/", 2), text.size() - 2) + 2);
        } else if (text.starts_with("\\\n")) {
          text.remove_prefix(2);
        } else if (text.substr(0, 1).find_first_of(" \t\f\v") == 0) {
          text.remove_prefix(1);
        } else {
          return text;
        }
      }
    }

    /// What follows the word, if `text` starts with an #include.
    std::optional<std::string_view> after_include(std::string_view text) {
      text = skip_blanks(text);
      if (!text.starts_with('#')) return std::nullopt;
      text = skip_blanks(text.substr(1));
      if (!text.starts_with("include")) return std::nullopt;
      return skip_blanks(text.substr(std::string_view("include").size()));
    }

    std::string string_literal(std::string const& text) {
      std::string literal = "\"";
      for (unsigned char const c : text) {
        literal += c < ' ' || c == '"' || c == '\\' ? fmt::format("\\{:03o}", c) : std::string(1, static_cast<char>(c));
      }
      return literal + '"';
    }

    class Collector {
     public:
      explicit Collector(std::vector<Header>& headers) : headers_(headers) {}

      std::string add(std::string text, fs::path const& file) {
        auto const place = headers_.size();
        if (place > most_files) throw ConfigError("a kernel may have at most {} source files", most_files);
        auto name = file.empty() ? "source" : fmt::format("source.{}", place);
        headers_.push_back({name, {}});
        if (!file.empty()) names_[fs::weakly_canonical(file)] = name;
        auto const plain = plain_text(std::move(text), file.empty() ? "the source" : file.string());
        auto renamed = rename_includes(plain, file.parent_path());
        if (!file.empty()) renamed.insert(0, fmt::format("#line 1 {}\n", string_literal(file.string())));
        headers_[place].text = std::move(renamed);
        return name;
      }

     private:
      /// A directive may be in a comment or an #if that is off, so it is for the compiler to complain of it.
      std::string rename_includes(std::string_view text, fs::path const& folder) {
        std::string renamed;
        while (!text.empty()) {
          if (auto const rest = after_include(text)) {
            renamed += text.substr(0, text.size() - rest->size());
            text = *rest;
            renamed += take_file(text, folder);
          }
          auto const line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
          renamed += rename_tests(line, folder);
          text.remove_prefix(line.size());
        }
        return renamed;
      }

      std::string rename_tests(std::string_view line, fs::path const& folder) {
        std::string renamed;
        while (true) {
          auto const test = line.find("__has_include");
          auto const open =
              line.find_first_not_of(' ', test == std::string_view::npos ? test : test + std::strlen("__has_include"));
          if (open == std::string_view::npos || line[open] != '(') return renamed + std::string(line);
          renamed += line.substr(0, open + 1);
          line = skip_blanks(line.substr(open + 1));
          renamed += take_file(line, folder);
        }
      }

      /// Takes a file's name off the text, and gives what the compiler is to see.
      std::string take_file(std::string_view& text, fs::path const& folder) {
        auto const end = text.find_first_of(text.starts_with('<') ? ">\n" : "\"\n", 1);
        if (text.find_first_of("\"<") != 0 || end == std::string_view::npos || text[end] == '\n') {
          return "\"a name in quotes, not a macro\" ";
        }
        return renamed_file(std::exchange(text, text.substr(end + 1)).substr(0, end + 1), folder);
      }

      /// `written` has its quotes or brackets.
      std::string renamed_file(std::string_view written, fs::path const& folder) {
        fs::path const name = written.substr(1, written.size() - 2);
        auto const is_it = [&](EmbeddedHeader const& header) { return name == header.name; };
        std::error_code ignored;
        bool const is_embedded = std::ranges::any_of(embedded_headers(), is_it);
        bool const exists = fs::is_regular_file(folder / name, ignored);
        if (is_embedded && (!exists || written.starts_with('<') || name.has_parent_path())) return std::string(written);
        // Under its own name the compiler might find it elsewhere.
        if (!exists) return fmt::format("\"missing/{}\"", name.string());
        auto const known = names_.find(fs::weakly_canonical(folder / name));
        return fmt::format("\"{}\"",
                           known != names_.end() ? known->second : add(read_source(folder / name), folder / name));
      }

      std::vector<Header>& headers_;
      std::map<fs::path, std::string> names_;
    };
  }  // namespace

  std::string read_source(fs::path const& file) {
    if (auto bytes = read_whole(file, largest_source)) return std::move(*bytes);
    throw ConfigError("cannot read '{}': {}", file.string(),
                      errno == EFBIG    ? "it is larger than 16 MiB"
                      : errno == EINVAL ? "it is no regular file"
                                        : system_failure());
  }

  std::string add_source(std::vector<Header>& headers, std::string text, fs::path const& file) {
    return Collector(headers).add(std::move(text), file);
  }
}  // namespace sluice::detail
