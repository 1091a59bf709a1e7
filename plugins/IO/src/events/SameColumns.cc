#include "plugins/IO/src/events/SameColumns.h"

#include "plugins/IO/src/files/TableFiles.h"
#include "plugins/IO/src/files/Text.h"

namespace sluice::io {
  SameColumns::SameColumns(Schema const& schema, std::vector<std::string> const& written, bool are_chunks)
      : schema_(&schema), are_chunks_(are_chunks) {
    for (auto const& name : written) written_.insert(lower_case(trimmed(name)));
    if (!written.empty())
      written_.insert({"", std::string(event_column), std::string(run_column), std::string(file_column)});
  }

  void SameColumns::require(FileSlice const& file, Layout const& layout) {
    for (std::size_t field = 0; file.input > 0 && !written_.empty() && field < layout.names.size(); ++field) {
      auto const& name = layout.names[field];
      if (written_.contains(lower_case(trimmed(name))) || std::ranges::count(layout.fields, field) > 0) continue;
      throw Error("{}: it has a column {}, which the first input lacks; list the columns to write", file.path,
                  excerpt(name));
    }
    if (!file.is_in_dataset) return first_in_dataset_.reset();
    auto const& [first, first_layout] =
        first_in_dataset_ ? *first_in_dataset_ : first_in_dataset_.emplace(file.path, layout);
    for (auto const& [key, field] :
         {std::pair(event_column, &Layout::event_field), std::pair(run_column, &Layout::run_field)}) {
      bool const is_here = (layout.*field).has_value();
      if (!are_chunks_ || is_here == (first_layout.*field).has_value()) continue;
      throw Error("{}: it lacks the column '{}', by which {} tells events apart", is_here ? first : file.path, key,
                  is_here ? file.path : first);
    }
    for (std::size_t column = 0; column < std::min(layout.fields.size(), first_layout.fields.size()); ++column) {
      bool const is_here = layout.fields[column].has_value();
      if (is_here == first_layout.fields[column].has_value()) continue;
      throw Error("{}: it lacks the column {}, which {} has; to have its default there, {}",
                  is_here ? first : file.path, excerpt((*schema_)[column].name), is_here ? file.path : first,
                  extension_of(file.path) ? "name the files one by one" : "add the column");
    }
  }
}  // namespace sluice::io
