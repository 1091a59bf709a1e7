#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "HeterogeneousCore/Table/interface/ColumnType.h"
#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {

  /// One key of a table such as `{ r = "x + y" }`.
  struct Entry {
    [[noreturn]] SLUICE_API void reject(std::string_view rule) const;

    /// Throws unless the value names one.
    SLUICE_API ColumnType number_type() const;

    std::string name;
    std::variant<bool, std::int64_t, double, std::string> value;
    std::string text;    ///< The value, whatever it is, without quotes.
    std::string origin;  ///< Starts a message: where it was set, whose it is, and its whole key.
  };

  /// In the order that they were written.
  using Entries = std::vector<Entry>;

  namespace detail {

    using ParameterValue =
        std::variant<bool, std::int32_t, std::int64_t, float, double, std::string, std::filesystem::path,
                     std::vector<std::int32_t>, std::vector<std::int64_t>, std::vector<float>, std::vector<double>,
                     std::vector<std::string>, std::vector<std::filesystem::path>, Entries>;

    /// Like "a whole number".
    SLUICE_API std::string_view expected_form(ParameterValue const& value);

    struct ParameterState;

    /// What a table of the configuration is read into.
    struct Configurable {
      std::vector<ParameterState*> parameters;
    };

    /// Members that register with their owner by address.
    struct NonCopyable {
      NonCopyable() = default;
      NonCopyable(NonCopyable const&) = delete;
      NonCopyable& operator=(NonCopyable const&) = delete;
    };

    struct SLUICE_API ParameterState : NonCopyable {
      ParameterState(Configurable* owner, std::string key, ParameterValue value, bool required,
                     std::string description);

      [[noreturn]] void reject(std::string_view rule) const;
      std::string value_text() const;
      /// The items of a value that is text, a path or a list of either; none of any other.
      std::vector<std::string> texts() const;
      bool names_files() const;

      /// Writes nothing once the value is final, so threads may call it.
      void note_read() const {
        if (!is_final) was_read_too_early = true;
      }

      std::string key;
      std::string description;
      ParameterValue value;
      bool required;
      bool has_default = !required;
      bool given = false;
      bool is_final = false;  ///< The configuration has been applied.
      mutable bool was_read_too_early = false;
      std::string origin;  ///< Starts a message: where it was set, and whose it is.
    };
  }  // namespace detail

  /// A value from the configuration, declared as a member of a module. `T` is `bool`, `std::int32_t`, `std::int64_t`,
  /// `float`, `double`, `std::string`, `std::filesystem::path`, or a `std::vector` of any of these but `bool`.
  ///
  /// A relative path in a configuration file starts from that file's folder, and any other from the working directory.
  /// '-' and the empty path stay as they are.
  template <class T>
  class Parameter : private detail::ParameterState {
   public:
    /// What a `SLUICE_LAMBDA` sees.
    using CapturedAs = T;

    /// One that the configuration must give.
    Parameter(detail::Configurable* module, std::string key, std::string description)
        : ParameterState(module, std::move(key), T{}, true, std::move(description)) {}

    Parameter(detail::Configurable* module, std::string key, T default_value, std::string description)
        : ParameterState(module, std::move(key), std::move(default_value), false, std::move(description)) {}

    /// One that may be left out but has no default: ask `is_set`.
    Parameter(detail::Configurable* module, std::string key, std::nullopt_t, std::string description)
        : Parameter(module, std::move(key), T{}, std::move(description)) {
      has_default = false;
    }

    template <class A, class B, class Last>
      requires(!std::is_convertible_v<A const&, detail::Configurable*> ||
               !std::is_convertible_v<Last const&, std::string>)
    Parameter(A const&, B const&, Last const&) : Parameter(nullptr, std::string(), std::string()) {
      static_assert(sizeof(A) == 0, "a parameter is declared with this, its key, any default, and a description");
    }

    /// From `prepare` on. A job refuses a module that has read it sooner.
    T const& operator*() const {
      note_read();
      return std::get<T>(value);
    }
    T const* operator->() const { return &**this; }

    /// For a module that works out more than was given, such as the files of a folder. It comes before `open`.
    void replace(T worked_out) { value = std::move(worked_out); }

    /// Whether the configuration or the command line set it.
    bool is_set() const {
      note_read();
      return given;
    }

    /// Starts a message about it: where it was set, and whose it is.
    std::string const& origin() const { return ParameterState::origin; }

    /// For `prepare`: unless `holds`, refuses the job with the value, its place, and a rule like "it must be positive".
    void require(bool holds, std::string_view rule) const {
      if (!holds) reject(rule);
    }
  };
}  // namespace sluice
