#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice::detail {
  /// One value of a configuration, not yet checked against its parameter.
  struct Setting {
    /// `std::monostate` stands for what no parameter takes: a table or a date.
    std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<Setting>> value;
    /// As it stood on the command line, where text needs no quotes and a list no brackets.
    std::optional<std::string> typed;
    /// "FILE:LINE", or the flag.
    std::string origin;
  };

  struct Section {
    std::string name;
    std::string origin;
    std::map<std::string, Setting> settings;
  };

  /// A configuration file, with what the command line adds. Its functions throw `ConfigError`.
  struct SLUICE_API Configuration {
    static Configuration from_file(std::string const& path);
    /// `name` stands for the file in messages.
    static Configuration from_text(std::string_view text, std::string const& name);

    /// `key` is like `modules.clue.dc`.
    void set(std::string_view key, std::string_view value, std::string const& origin);

    Section job;
    Section source;
    std::vector<Section> modules;  ///< In the order of the file.
    std::vector<std::string> inputs;
    std::optional<std::string> output;
  };

  /// Reads a value from the command line.
  Setting typed_setting(std::string_view text, std::string const& origin);
}  // namespace sluice::detail
