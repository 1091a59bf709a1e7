#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "HeterogeneousCore/Table/interface/Schema.h"

namespace sluice::io {
  inline constexpr std::string_view event_column = "event";
  inline constexpr std::string_view run_column = "run";
  inline constexpr std::string_view file_column = "file";
  inline constexpr std::string_view block_column = "luminosityBlock";

  /// Where the rows of one file start, how they are split, and which of their fields are wanted.
  struct Layout {
    std::vector<std::string> names;                  ///< One for each field of a row; some may be empty.
    std::vector<std::optional<std::size_t>> fields;  ///< For each column of the schema, its field, if it has one.
    std::optional<std::size_t> event_field;
    std::optional<std::size_t> run_field;
    // These count only beside `event`.
    std::optional<std::size_t> file_field;
    std::optional<std::size_t> block_field;
    /// The float64 fields whose type no one has chosen. They refuse a whole number that could lose digits.
    std::vector<std::size_t> untyped_fields;
    std::map<std::size_t, std::string> nulls;  ///< By field, the number that an empty cell stands for.
    bool is_all_text = false;                  ///< As `LayoutRules::takes_all_as_text` asks.
    bool keeps_all = false;                    ///< As in `LayoutRules`.
    bool has_header = false;
    char separator = ',';
    std::size_t data_offset = 0;
    std::uint64_t data_line = 1;
    std::uint64_t bytes_not_counted = 0;  ///< A shard counts its lines from there.
    bool top_has_decimal_commas = false;  ///< What a shard knows of the rows that it leaves out.
    bool counts_rows = false;             ///< The format has no lines: line 1 stands for row 0.
    bool rows_are_events = false;
    bool may_be_hits = false;  ///< Its rows are taken for events only because of lists that the job does not read.

    /// The number of fields up to the last one with a name. A row needs them all.
    std::size_t named_fields() const;

    /// Whether each row says which event it belongs to. Otherwise the file is one event.
    bool has_keys() const { return event_field || run_field || rows_are_events; }
  };

  /// How far a row of text looks like a header for a schema.
  struct NameMatch {
    std::size_t known = 0;    ///< The wanted columns, `event` and `run`, that it names.
    bool sufficient = false;  ///< Whether it names all that are required.
    bool complete = false;    ///< Whether it names the optional ones too.
  };

  NameMatch match_names(std::vector<std::string> const& names, Schema const& schema);

  /// Finds the schema's columns in a header, which messages place at `where`.
  Layout layout_under_header(std::vector<std::string> names, Schema const& schema, std::string_view where);

  /// The name under which a required column finds a first field without a name, pandas' index.
  std::string index_name(std::vector<std::string> const& names);

  /// Without a header, the fields are the schema's columns in order.
  Layout layout_without_header(Schema const& schema);

  /// From the name in the file to the one that modules use.
  using Renames = std::vector<std::pair<std::string, std::string>>;

  /// Throws if a column to rename is missing.
  std::vector<std::string> renamed(std::vector<std::string> names, Renames const& renames, std::string_view where);

  /// Starts a message about a format without lines.
  std::string at_row(std::string_view file, std::uint64_t row);

  /// What a reader's configuration says about each of its files.
  struct LayoutRules {
    std::vector<std::string> fields = {};   ///< Of a file without a header, if they are not the schema's columns.
    std::vector<std::string> untyped = {};  ///< The columns of `Layout::untyped_fields`.
    bool finds_events = true;               ///< Otherwise `event` and `run` are columns like any other.
    Renames renames = {};
    std::string tree = {};      ///< Of a ROOT file.
    std::string encoding = {};  ///< Of text without a byte-order mark; empty for UTF-8.
    /// By name, what a null or an empty cell stands for in a column that is read as numbers.
    std::map<std::string, std::string> nulls = {};
    bool takes_all_as_text = false;  ///< For CSV with an empty schema: each field is read as text.
    bool keeps_all = false;          ///< The job writes all columns, so a value in one without a name would be lost.
  };

  void apply_rules(Layout& layout, LayoutRules const& rules, Schema const& schema, std::string_view file);

  /// Extends a layout that was made for `without_compared(schema)`: each compared column gets its original's field.
  void add_compared_fields(Layout& layout, Schema const& schema);
}  // namespace sluice::io
