#include "HeterogeneousCore/Framework/src/config/ApplySettings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <limits>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    bool read(Setting const& setting, bool& out) {
      auto const* const flag = std::get_if<bool>(&setting.value);
      if (flag) out = *flag;
      return flag;
    }

    template <std::signed_integral T>
    bool read(Setting const& setting, T& out) {
      std::int64_t whole = 0;
      if (auto const* const integer = std::get_if<std::int64_t>(&setting.value)) {
        whole = *integer;
      } else if (auto const* const real = std::get_if<double>(&setting.value);
                 real && std::abs(*real) <= 0x1p53 && *real == std::trunc(*real)) {
        whole = static_cast<std::int64_t>(*real);
      } else {
        return false;
      }
      out = static_cast<T>(whole);
      return std::in_range<T>(whole);
    }

    template <std::floating_point T>
    bool read(Setting const& setting, T& out) {
      if (auto const* const integer = std::get_if<std::int64_t>(&setting.value)) {
        out = static_cast<T>(*integer);
        return true;
      }
      auto const* const real = std::get_if<double>(&setting.value);
      if (!real || (std::isfinite(*real) && std::abs(*real) > std::numeric_limits<T>::max())) return false;
      out = static_cast<T>(*real);
      return true;
    }

    bool read(Setting const& setting, std::string& out) {
      auto const* const text = std::get_if<std::string>(&setting.value);
      if (!text && !setting.typed) return false;
      out = text ? *text : setting.typed.value_or("");
      return true;
    }

    bool read(Setting const& setting, std::filesystem::path& out) {
      std::string text;
      // The system would end the name at a NUL, and open another file.
      if (!read(setting, text) || text.find('\0') != std::string::npos) return false;
      out = text.empty() || text == "-" ? std::filesystem::path(text) : setting.folder / text;
      return true;
    }

    std::string_view trim(std::string_view text, std::string_view unwanted) {
      text.remove_prefix(std::min(text.size(), text.find_first_not_of(unwanted)));
      return text.substr(0, text.find_last_not_of(unwanted) + 1);
    }

    std::vector<Setting> items_of(Setting const& setting) {
      if (auto const* const items = std::get_if<std::vector<Setting>>(&setting.value)) return *items;
      if (!setting.typed || setting.typed->starts_with('"')) return {setting};
      std::vector<Setting> items;
      for (auto rest = trim(*setting.typed, " []"); !rest.empty();) {
        auto const item = rest.substr(0, rest.find(','));
        items.push_back(typed_setting(trim(item, " "), setting.origin));
        rest.remove_prefix(std::min(rest.size(), item.size() + 1));
      }
      return items;
    }

    template <class T>
    bool read(Setting const& setting, std::vector<T>& out) {
      out.clear();
      return std::ranges::all_of(items_of(setting),
                                 [&](Setting const& item) { return read(item, out.emplace_back()); });
    }

    bool read(Setting const& setting, Entry& out) {
      out.origin = setting.origin;
      return std::visit(
          [&]<class T>(T const& held) {
            if constexpr (std::is_same_v<T, std::string>) {
              out.value = out.text = held;
            } else if constexpr (std::is_arithmetic_v<T>) {
              out.value = held;
              // With a point, so that the text of 2.0 is no whole number.
              out.text = setting.typed.value_or(fmt::format(std::is_same_v<T, double> ? "{:#}" : "{}", held));
            } else {
              out.value = out.text = setting.typed.value_or("");
              return setting.typed.has_value();
            }
            return true;
          },
          setting.value);
    }

    bool read(Setting const& setting, Entries& out) {
      auto const* const table = std::get_if<Setting::Table>(&setting.value);
      if (!table) return false;
      out.resize(table->keys.size());
      for (std::size_t i = 0; i < out.size(); ++i) {
        out[i].name = table->keys[i];
        if (!read(table->values[i], out[i])) return false;
      }
      return true;
    }

    std::string describe(Setting const& setting) {
      if (setting.typed) return fmt::format("'{}'", *setting.typed);
      return std::visit(
          []<class T>(T const& held) -> std::string {
            if constexpr (std::is_same_v<T, std::monostate>) {
              return "a date";
            } else if constexpr (std::is_same_v<T, Setting::Table>) {
              return "this table";
            } else if constexpr (std::is_same_v<T, std::string>) {
              return fmt::format("the text \"{}\"", held);
            } else if constexpr (std::is_arithmetic_v<T>) {
              return fmt::format("{}", held);
            } else {
              return "this list";
            }
          },
          setting.value);
    }
  }  // namespace

  std::string_view expected_form(ParameterValue const& value) {
    constexpr std::array<std::string_view, std::variant_size_v<ParameterValue>> forms{
        "true or false",
        "a whole number (32-bit)",
        "a whole number",
        "a number (float32)",
        "a number",
        "text",
        "a path",
        "a list of whole numbers (32-bit)",
        "a list of whole numbers",
        "a list of numbers (float32)",
        "a list of numbers",
        "a list of texts",
        "a list of paths",
        "a table of plain values, like { name = value }"};
    return forms[value.index()];
  }

  ParameterState* find_parameter(Configurable const& target, std::string_view key) {
    auto const found = std::ranges::find(target.parameters, key, &ParameterState::key);
    return found == target.parameters.end() ? nullptr : *found;
  }

  void apply_settings(Section const& section, Configurable const& target, std::string const& owner) {
    std::vector<std::string> keys;
    for (auto* const parameter : target.parameters) {
      if (std::ranges::count(keys, parameter->key) > 0) {
        throw ConfigError("{}: {} declares the key '{}' twice", section.origin, owner, parameter->key);
      }
      if (parameter->was_read_too_early) {
        throw ConfigError(
            "{}: {} reads its parameter '{}' before the configuration has set it, as in a constructor or a member's "
            "initialiser; read it in prepare",
            section.origin, owner, parameter->key);
      }
      keys.push_back(parameter->key);
      parameter->is_final = true;
      parameter->origin = fmt::format("{}: {}", section.origin, owner);
    }
    for (auto const& entry : section.settings) {
      auto const& setting = entry.second;
      auto* const parameter = find_parameter(target, entry.first);
      if (!parameter) {
        throw ConfigError("{}: {} has no key '{}'{}", setting.origin, owner, entry.first, suggest(entry.first, keys));
      }
      parameter->origin = fmt::format("{}: {}", setting.origin, owner);
      parameter->given = true;
      if (!std::visit([&](auto& value) { return read(setting, value); }, parameter->value)) {
        throw ConfigError("{}: {} must be {}, not {}", parameter->origin, entry.first, expected_form(parameter->value),
                          describe(setting));
      }
      if (auto* const table = std::get_if<Entries>(&parameter->value)) {
        for (auto& item : *table) {
          item.origin = fmt::format("{}: {}: {} in {}", item.origin, owner, excerpt(item.name), entry.first);
        }
      }
    }
    for (auto const* const parameter : target.parameters) {
      if (parameter->required && !parameter->given) {
        throw ConfigError("{} needs the key '{}' ({})", parameter->origin, parameter->key, parameter->description);
      }
    }
  }
}  // namespace sluice::detail
