#include "HeterogeneousCore/Framework/interface/Parameter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

namespace sluice::detail {
  namespace {
    template <class T>
    constexpr bool is_text = std::is_convertible_v<T, std::string>;

    template <class T>
    constexpr bool is_list_of_texts = false;
    template <class T>
    constexpr bool is_list_of_texts<std::vector<T>> = is_text<T>;
  }  // namespace

}  // namespace sluice::detail

namespace sluice {
  void Entry::reject(std::string_view rule) const { throw ConfigError("{} is {}; {}", origin, excerpt(text), rule); }

  ColumnType Entry::number_type() const {
    if (auto const type = number_type_named(text)) return *type;
    reject(fmt::format("it must be {}", detail::number_type_names));
  }
}  // namespace sluice

namespace sluice::detail {

  ParameterState::ParameterState(Configurable* owner, std::string parameter_key, ParameterValue initial,
                                 bool is_required, std::string text)
      : key(std::move(parameter_key)), description(std::move(text)), value(std::move(initial)), required(is_required) {
    owner->parameters.push_back(this);
  }

  std::string ParameterState::value_text() const {
    return std::visit(
        [this]<class T>(T const& held) {
          if constexpr (is_text<T>) {
            return fmt::format("\"{}\"", std::string(held));
          } else if constexpr (is_list_of_texts<T>) {
            return fmt::format("{}", texts());
          } else if constexpr (std::is_same_v<T, Entries>) {
            std::vector<std::string> pairs;
            pairs.reserve(held.size());
            for (auto const& entry : held) pairs.push_back(fmt::format("{} = {}", entry.name, entry.text));
            return fmt::format("{{{}}}", fmt::join(pairs, ", "));
          } else {
            return fmt::format("{}", held);
          }
        },
        value);
  }

  std::vector<std::string> ParameterState::texts() const {
    return std::visit(
        []<class T>(T const& held) {
          std::vector<std::string> items;
          if constexpr (is_text<T>) items.emplace_back(held);
          if constexpr (is_list_of_texts<T>) items.assign(held.begin(), held.end());
          return items;
        },
        value);
  }

  bool ParameterState::names_files() const {
    return std::holds_alternative<std::filesystem::path>(value) ||
           std::holds_alternative<std::vector<std::filesystem::path>>(value);
  }

  void ParameterState::reject(std::string_view rule) const {
    throw ConfigError("{}: {} is {}; {}", origin, key, value_text(), rule);
  }
}  // namespace sluice::detail
