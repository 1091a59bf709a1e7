#include "plugins/IO/src/events/Layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <unordered_set>
#include <utility>

#include "HeterogeneousCore/Table/interface/ComparedColumn.h"
#include "HeterogeneousCore/Table/interface/NameIndex.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/files/Text.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t most_names_shown = 20;

    /// The fields of a header.
    class FieldIndex : public NameIndex {
     public:
      using NameIndex::NameIndex;

      /// Whether `column` is pandas' index. An optional one keeps its default instead.
      bool is_index(Column const& column) const {
        return !column.fallback && names().size() > 1 && names().front().empty() && column.name == free_index_name();
      }

      /// As pandas' `reset_index` chooses it.
      std::string free_index_name() const {
        std::string name = "index";
        for (int level = 0; has(name); ++level) name = fmt::format("level_{}", level);
        return name;
      }
    };

    std::string listed(std::vector<std::string> const& names) {
      std::vector<std::string> shown;
      for (auto const& name : std::span(names).first(std::min(names.size(), most_names_shown))) {
        shown.push_back(excerpt(name));
      }
      return fmt::format("{}{}", fmt::join(shown, ", "), shown.size() < names.size() ? ", ..." : "");
    }
  }  // namespace

  std::size_t Layout::named_fields() const {
    auto count = names.size();
    while (count > 0 && names[count - 1].empty()) --count;
    return count;
  }

  NameMatch match_names(std::vector<std::string> const& names, Schema const& schema) {
    FieldIndex const header(names);
    NameMatch match{.known = header.has(event_column) ? 1U : 0U, .sufficient = true, .complete = true};
    for (auto const& column : schema) {
      bool const found = header.has(column.name) || header.is_index(column);
      match.known += found && column.name != event_column ? 1 : 0;
      match.sufficient = match.sufficient && (found || column.fallback.has_value());
      match.complete = match.complete && found;
    }
    match.sufficient = match.sufficient && match.known > 0;
    // Titles often mention a run, so the word counts only in what is a header without it.
    if (match.sufficient && !find_column(schema, run_column) && header.has(run_column)) ++match.known;
    return match;
  }

  Layout layout_under_header(std::vector<std::string> names, Schema const& schema, std::string_view where) {
    Layout layout;
    layout.has_header = true;
    layout.names = std::move(names);
    FieldIndex const header(layout.names);
    std::vector<bool> is_taken(layout.names.size());
    layout.event_field = header.find(event_column, where);
    layout.run_field = header.find(run_column, where);
    if (layout.event_field) {
      layout.block_field = header.find(block_column, where);
      // Elsewhere, or spelled otherwise, it is not the column that Sluice writes.
      if (auto const last = layout.named_fields() - 1; trimmed(layout.names[last]) == file_column)
        layout.file_field = last;
    }
    for (auto const& column : schema) {
      auto const field = header.is_index(column) ? std::optional<std::size_t>(0) : header.find(column.name, where);
      if (!field && !column.fallback) {
        throw Error("{}: missing column '{}'; the header has {}", where, column.name, listed(layout.names));
      }
      if (field && is_taken[*field]) {
        throw Error("{}: column {} is asked for twice, once as '{}'; spell it one way", where,
                    excerpt(layout.names[*field]), column.name);
      }
      if (field) is_taken[*field] = true;
      layout.fields.push_back(field);
    }
    return layout;
  }

  std::string index_name(std::vector<std::string> const& names) { return FieldIndex(names).free_index_name(); }

  Layout layout_without_header(Schema const& schema) {
    Layout layout;
    for (auto const& column : schema) {
      if (column.name == event_column) layout.event_field = layout.names.size();
      if (column.name == run_column) layout.run_field = layout.names.size();
      layout.fields.emplace_back(layout.names.size());
      layout.names.push_back(column.name);
    }
    return layout;
  }

  std::vector<std::string> renamed(std::vector<std::string> names, Renames const& renames, std::string_view where) {
    if (renames.empty()) return names;
    auto const before = names;
    FieldIndex const header(before);
    for (auto const& [from, to] : renames) {
      auto const field = header.find(from, where);
      if (!field)
        throw Error("{}: missing column '{}', which is to be renamed; it has {}", where, from, listed(before));
      names[*field] = to;
    }
    return names;
  }

  std::string at_row(std::string_view file, std::uint64_t row) { return fmt::format("{}: row {} (from 0)", file, row); }

  void apply_rules(Layout& layout, LayoutRules const& rules, Schema const& schema, std::string_view file) {
    if (!layout.has_header && !rules.fields.empty()) {
      FieldIndex const given(rules.fields);
      for (auto const& column : schema) {
        if (column.fallback || given.has(column.name)) continue;
        throw Error("{}: missing column '{}'; the file has no header, and the reader's columns are {}", file,
                    column.name, listed(rules.fields));
      }
      auto named = layout_under_header(rules.fields, schema, file);
      layout.names = std::move(named.names);
      layout.fields = std::move(named.fields);
      layout.event_field = named.event_field;
      layout.run_field = named.run_field;
      layout.file_field = named.file_field;
      layout.block_field = named.block_field;
    }
    std::unordered_set<std::string_view> const untyped(rules.untyped.begin(), rules.untyped.end());
    for (std::size_t column = 0; column < schema.size(); ++column) {
      auto const field = layout.fields[column];
      if (field && untyped.contains(schema[column].name)) layout.untyped_fields.push_back(*field);
      auto const null = rules.nulls.find(schema[column].name);
      if (field && null != rules.nulls.end()) layout.nulls[*field] = null->second;
    }
    layout.keeps_all = rules.keeps_all && layout.has_header;
    if (!rules.finds_events)
      layout.event_field = layout.run_field = layout.file_field = layout.block_field = std::nullopt;
  }

  void add_compared_fields(Layout& layout, Schema const& schema) {
    auto const ordinary = std::exchange(layout.fields, {});
    for (auto next = ordinary.begin(); auto const& column : schema) {
      auto const compared = ComparedColumn::named(column.name);
      auto const original = compared ? find_column(schema, compared->original) : std::nullopt;
      layout.fields.push_back(original ? layout.fields.at(*original) : *next++);
    }
  }
}  // namespace sluice::io
