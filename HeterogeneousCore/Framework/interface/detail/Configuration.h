#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  class Module;
}

namespace sluice::detail {
  /// One value of a configuration, not yet checked against its parameter.
  struct Setting {
    /// Its keys, in the order that they were written, and their values.
    struct Table {
      std::vector<std::string> keys;
      std::vector<Setting> values;
    };

    /// `std::monostate` stands for what no parameter takes: a date.
    std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<Setting>, Table> value;
    /// As it stood on the command line, where text needs no quotes and a list no brackets.
    std::optional<std::string> typed;
    /// "FILE:LINE", or the flag.
    std::string origin;
    /// What a relative path starts from; empty for the working directory.
    std::filesystem::path folder = {};
  };

  /// A value that a program gives: a flag, a number, text, a path, a container of those, or one of named pairs.
  template <class T>
  Setting make_setting(T const& value, std::string const& origin) {
    Setting setting{{}, std::nullopt, origin};
    if constexpr (std::same_as<T, bool>) {
      setting.value = value;
    } else if constexpr (std::integral<T>) {
      setting.value = static_cast<std::int64_t>(value);
      if (value > 0 && static_cast<std::int64_t>(value) < 0) setting.value = static_cast<double>(value);
    } else if constexpr (std::floating_point<T>) {
      setting.value = static_cast<double>(value);
    } else if constexpr (std::constructible_from<std::string, T const&>) {
      setting.value = std::string(value);
    } else if constexpr (requires { std::begin(value)->second; }) {
      Setting::Table table;
      for (auto const& [key, item] : value) {
        table.keys.emplace_back(key);
        table.values.push_back(make_setting(item, origin));
      }
      setting.value = std::move(table);
    } else {
      std::vector<Setting> items;
      items.reserve(std::size(value));
      for (auto const& item : value) items.push_back(make_setting(item, origin));
      setting.value = std::move(items);
    }
    return setting;
  }

  class Trial;

  struct Section {
    /// Takes what `make_setting` takes, and gives it the section's origin.
    template <class T>
    void set(std::string const& key, T const& value) {
      settings.insert_or_assign(key, make_setting(value, origin));
    }

    std::string name;
    std::string origin;
    std::map<std::string, Setting> settings;
    std::shared_ptr<Module> object = nullptr;  ///< A program's own, in place of one of a registered type.
  };

  /// A configuration file, with those it includes and what the command line adds. Its functions throw `ConfigError`.
  struct SLUICE_API Configuration {
    static Configuration from_file(std::string const& path);
    /// `name` stands for the file in messages. Relative paths start from the working directory.
    static Configuration from_text(std::string_view text, std::string const& name);

    /// `key` is like `modules.clue.dc`, or for one key of a table `modules.derive.columns.r`.
    void set(std::string_view key, std::string_view value, std::string const& origin);

    Section job;
    Section source;
    std::vector<Section> modules;  ///< In the order of their first mention.
    std::vector<std::string> inputs;
    std::optional<std::string> output;
    std::optional<std::string> file;
    std::vector<std::string> included_files;
    Trial* trial = nullptr;  ///< Null unless the job is a run of a verification, which writes and closes nothing.
  };

  /// Reads a value from the command line.
  Setting typed_setting(std::string_view text, std::string const& origin);
}  // namespace sluice::detail
