#include "HeterogeneousCore/Framework/interface/Configuration.h"

#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    constexpr std::size_t largest_file = std::size_t{16} << 20;

    /// Where a text comes from.
    struct File {
      std::string name;
      std::filesystem::path folder;
    };

    std::vector<std::string> top_level_names() { return {"job", "source", "modules"}; }

    std::string origin_of(toml::node const& node, File const& file) {
      return fmt::format("{}:{}", file.name, node.source().begin.line);
    }

    Setting to_setting(toml::node const& node, std::string const& origin, std::filesystem::path const& folder) {
      Setting setting{{}, std::nullopt, origin, folder};
      if (auto const* const list = node.as_array()) {
        std::vector<Setting> items;
        for (auto const& item : *list) items.push_back(to_setting(item, origin, folder));
        setting.value = std::move(items);
      }
      if (auto const* const flag = node.as_boolean()) setting.value = flag->get();
      if (auto const* const integer = node.as_integer()) setting.value = integer->get();
      if (auto const* const real = node.as_floating_point()) setting.value = real->get();
      if (auto const* const text = node.as_string()) setting.value = text->get();
      return setting;
    }

    toml::table const& as_table(toml::node const& node, std::string_view path, File const& file) {
      if (auto const* const table = node.as_table()) return *table;
      throw ConfigError("{}: '{}' must be a table; write [{}] above its keys", origin_of(node, file), path, path);
    }

    Section to_section(toml::table const& table, std::string_view name, File const& file) {
      Section section{std::string(name), origin_of(table, file), {}};
      for (auto const& [key, node] : table)
        section.settings.emplace(key.str(), to_setting(node, origin_of(node, file), file.folder));
      return section;
    }

    std::vector<Section> to_modules(toml::table const& modules, File const& file) {
      std::multimap<toml::source_index, Section> by_line;
      for (auto const& [name, node] : modules) {
        auto const& table = as_table(node, fmt::format("modules.{}", name.str()), file);
        by_line.emplace(node.source().begin.line, to_section(table, name.str(), file));
      }
      std::vector<Section> sections;
      sections.reserve(by_line.size());
      for (auto& [line, section] : by_line) sections.push_back(std::move(section));
      return sections;
    }

    Configuration parse(std::string_view text, File const& file) {
      auto const& name = file.name;
      toml::table root;
      try {
        root = toml::parse(text, name);
      } catch (toml::parse_error const& error) {
        throw ConfigError("{}:{}: this is not valid TOML: {}", name, error.source().begin.line, error.description());
      }
      Configuration configuration{{"job", name, {}}, {"source", name, {}}, {}, {}, std::nullopt};
      for (auto const& [key, node] : root) {
        if (key == "job" || key == "source") {
          (key == "job" ? configuration.job : configuration.source) = to_section(as_table(node, key, file), key, file);
        } else if (key == "modules") {
          configuration.modules = to_modules(as_table(node, key, file), file);
        } else {
          throw ConfigError("{}: unknown table '{}'{}", origin_of(node, file), key.str(),
                            suggest(key, top_level_names()));
        }
      }
      return configuration;
    }

    /// A pipe or a descriptor has no folder of the user's, so its paths start from the working directory.
    std::filesystem::path folder_of(std::filesystem::path const& path) {
      auto const folder = path.parent_path();
      return folder == "/dev" || folder == "/dev/fd" || folder == "/proc/self/fd" ? std::filesystem::path() : folder;
    }

    std::pair<std::string_view, std::string_view> split_at_dot(std::string_view text) {
      auto const dot = text.find('.');
      return {text.substr(0, dot), dot == std::string_view::npos ? "" : text.substr(dot + 1)};
    }
  }  // namespace

  Setting typed_setting(std::string_view text, std::string const& origin) {
    Setting setting{std::string(text), std::nullopt, origin};
    try {
      auto const table = toml::parse(fmt::format("value = {}", text));
      // With a '#' the rest would pass for a comment.
      if (table.size() == 1 && (text.find('#') == std::string_view::npos || !table["value"].is_number())) {
        setting = to_setting(*table.get("value"), origin, {});
      }
    } catch (toml::parse_error const&) {
      // TOML refuses numbers like .5 and 007, which people do type.
      double number = 0;
      auto const [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
      if (error == std::errc() && end == text.data() + text.size()) setting.value = number;
    }
    setting.typed = text;
    return setting;
  }

  Configuration Configuration::from_file(std::string const& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw ConfigError("cannot read the configuration '{}': {}", path, std::strerror(errno));
    if (std::filesystem::is_directory(path)) throw ConfigError("the configuration '{}' is a folder", path);
    std::string text;
    for (char next = 0; text.size() <= largest_file && file.get(next);) text += next;
    if (text.size() > largest_file) throw ConfigError("'{}' is over 16 MiB, too large for a configuration", path);
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
      throw ConfigError("'{}' is UTF-16, but TOML must be UTF-8; save it again as that", path);
    }
    return parse(text, {path, folder_of(path)});
  }

  Configuration Configuration::from_text(std::string_view text, std::string const& name) {
    return parse(text, {name, {}});
  }

  void Configuration::set(std::string_view key, std::string_view value, std::string const& origin) {
    auto [table, name] = split_at_dot(key);
    Section* section = table == "job" ? &job : table == "source" ? &source : nullptr;
    if (table == "modules") {
      std::string_view module;
      std::tie(module, name) = split_at_dot(name);
      auto found = std::ranges::find(modules, module, &Section::name);
      if (found == modules.end() && name == "type") found = modules.insert(found, {std::string(module), origin, {}});
      if (found == modules.end()) {
        std::vector<std::string> known(modules.size());
        std::ranges::transform(modules, known.begin(), &Section::name);
        throw ConfigError("{}: there is no module '{}'{}", origin, module, suggest(module, known));
      }
      section = &*found;
    }
    if (!section || name.empty()) {
      throw ConfigError("{}: '{}' is not a key; one looks like job.KEY, source.KEY or modules.NAME.KEY", origin, key);
    }
    section->settings.insert_or_assign(std::string(name), typed_setting(value, origin));
  }
}  // namespace sluice::detail
