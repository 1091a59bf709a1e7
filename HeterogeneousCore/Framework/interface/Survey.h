#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Table/interface/Schema.h"

namespace sluice {
  /// What a job wants of an `OpenOutput`, for its source to look up in the input before the first event.
  struct SurveyRequest {
    std::vector<std::string> wanted;  ///< The names that modules use, which settle how a column's name is spelled.
    bool needs_names;                 ///< An expression or a wildcard reads the table.
    bool will_run;                    ///< Otherwise nothing may be taken from a pipe.
    std::vector<std::string> compared = {};   ///< The names that modules read in any type.
    std::vector<std::string> unrounded = {};  ///< Those of them that must keep all their digits.
    std::vector<std::string> declared = {};   ///< Those to which a module gives a type.
    std::vector<std::string> in_tables = {};  ///< Those, and the others of a `ColumnsInput`.
    std::vector<std::string> chosen = {};     ///< Those that only a `JoinedInput` names.
    std::size_t readers = 0;                  ///< The inputs that read the table, or one that is derived from it.
    std::size_t choosers = 0;                 ///< Those of them that `choose` their columns.
  };

  /// What the source has found out.
  struct Survey {
    Schema typed;                                                  ///< The columns whose types the configuration gives.
    std::optional<std::vector<std::string>> names = std::nullopt;  ///< Of all columns, in order, if it can tell.
    std::vector<std::string> keys = {};  ///< Those that tell the events apart, and so are not passed on.
    bool has_only_declared = false;      ///< The input has no names, so its columns are those that modules declare.
    Schema stored = {};                  ///< The types that the input gives its columns, where no module chooses one.
    std::vector<std::string> unlisted = {};  ///< Further columns, which it gives only to those who name them.
    std::vector<std::string> narrow = {};    ///< The compared columns that all inputs store as float32.
    /// The columns that another runtime gets without naming them.
    std::function<std::vector<std::string>()> unasked = nullptr;
  };
}  // namespace sluice
