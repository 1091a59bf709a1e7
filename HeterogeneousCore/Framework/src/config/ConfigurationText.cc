#include "HeterogeneousCore/Framework/src/config/ConfigurationText.h"

#include <toml++/toml.h>

#include <charconv>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    /// Where a text comes from.
    struct File {
      std::string name;
      std::filesystem::path folder;
    };

    std::vector<std::string> top_level_names() { return {"job", "source", "modules", "include"}; }

    std::string origin_of(toml::node const& node, File const& file) {
      return fmt::format("{}:{}", file.name, node.source().begin.line);
    }

    /// Without a file, all that the node holds has the same origin.
    Setting to_setting(toml::node const& node, std::string const& origin, File const* file) {
      Setting setting{{}, std::nullopt, origin, file ? file->folder : ""};
      if (auto const* const list = node.as_array()) {
        std::vector<Setting> items;
        for (auto const& item : *list) items.push_back(to_setting(item, origin, file));
        setting.value = std::move(items);
      }
      if (auto const* const table = node.as_table()) {
        std::multimap<toml::source_position, std::string_view> as_written;
        for (auto const& [key, item] : *table) as_written.emplace(item.source().begin, key.str());
        auto& [keys, values] = setting.value.emplace<Setting::Table>();
        for (auto const& [place, key] : as_written) {
          auto const& item = *table->get(key);
          keys.emplace_back(key);
          values.push_back(to_setting(item, file ? origin_of(item, *file) : origin, file));
        }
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
        section.settings.emplace(key.str(), to_setting(node, origin_of(node, file), &file));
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

    ConfigurationText::Include to_include(toml::node const& node, File const& file) {
      auto const name = node.value_exact<std::string>().value_or("");
      if (name.empty() || name.find('\0') != std::string::npos) {
        throw ConfigError("{}: include must be the path of a file, or a list of them", origin_of(node, file));
      }
      return {file.folder / name, origin_of(node, file)};
    }

    std::vector<ConfigurationText::Include> to_includes(toml::node const& node, File const& file) {
      auto const* const list = node.as_array();
      if (!list) return {to_include(node, file)};
      std::vector<ConfigurationText::Include> includes;
      for (auto const& item : *list) includes.push_back(to_include(item, file));
      return includes;
    }
  }  // namespace

  ConfigurationText::ConfigurationText(std::string_view text, std::string const& name,
                                       std::filesystem::path const& folder) {
    toml::table root;
    try {
      root = toml::parse(text, name);
    } catch (toml::parse_error const& error) {
      throw ConfigError("{}:{}: this is not valid TOML: {}", name, error.source().begin.line, error.description());
    }
    File const file{name, folder};
    for (auto const& [key, node] : root) {
      if (key == "job" || key == "source") {
        (key == "job" ? job : source) = to_section(as_table(node, key, file), key, file);
      } else if (key == "modules") {
        modules = to_modules(as_table(node, key, file), file);
      } else if (key == "include") {
        includes = to_includes(node, file);
      } else {
        throw ConfigError("{}: unknown table '{}'{}", origin_of(node, file), key.str(),
                          suggest(key, top_level_names()));
      }
    }
  }

  Setting typed_setting(std::string_view text, std::string const& origin) {
    Setting setting{std::string(text), std::nullopt, origin};
    try {
      auto const table = toml::parse(fmt::format("value = {}", text));
      // With a '#' the rest would pass for a comment.
      if (table.size() == 1 && (text.find('#') == std::string_view::npos || !table["value"].is_number())) {
        setting = to_setting(*table.get("value"), origin, nullptr);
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
}  // namespace sluice::detail
