#pragma once

#include "HeterogeneousCore/Framework/interface/CollectionSource.h"
#include "plugins/IO/src/columnar/ColumnPlan.h"

namespace sluice::io {
  /// One output of a reader, and what the job wants of it.
  struct SourceTable {
    /// Whether it has one row in each event, and no reader that wants offsets.
    bool has_single_rows() const { return choice.is_for_analysis && !lists; }

    OpenOutput* port;
    TableChoice choice = {};
    SurveyRequest request = {};
    // Places in the first input's catalog:
    std::optional<std::size_t> lists = std::nullopt;                ///< A column whose rows it has.
    std::vector<std::pair<std::size_t, std::string>> members = {};  ///< Of a named collection, with their short names.
  };

  /// A job's first input, if that is Parquet, Arrow or ROOT. It settles the names and types of the columns.
  class FirstFile {
   public:
    FirstFile(std::string const& path, CutRules rules, std::shared_ptr<ColumnarFile> opened = nullptr);

    ColumnarFile const& file() const { return *plan_.file; }
    Catalog const& catalog() const { return plan_.catalog; }
    bool repeats_events() const { return plan_.repeats_events(); }
    /// Whether two of its lists differ in length, in its first rows.
    bool has_unlike_lists() const;

    /// The column that a module means by that name: a member of the table's collection goes before any other.
    std::optional<std::size_t> find(SourceTable const* table, std::string const& name) const;

    /// As `CollectionSource` has it.
    std::string rows_of(std::size_t place) const;

    /// Fills in the places. Throws `ConfigError` if there is no such collection.
    void describe(SourceTable& table) const;

    /// The columns `run`, `event` and `file`, where they tell events apart.
    std::optional<std::size_t> run() const { return run_; }
    std::optional<std::size_t> event() const { return event_; }
    std::optional<std::size_t> file_key() const { return plan_.layout->file_field; }
    bool is_key(std::size_t place) const { return place == run() || place == event() || place == file_key(); }

    /// Whether it is ROOT's way to hold a table of rows: one collection, with rows in every event, and nothing else.
    /// This reads a whole column.
    bool is_table_of_rows() const;

    /// Whether its first chunk has several events, each of one row.
    bool starts_with_single_rows() const;

    /// Without `typed`. With `lists_all`, the names are those of all columns, whatever rows they have.
    Survey survey(SourceTable const& table, bool lists_all) const;

    /// Whether modules can read each of the column's values, or one that stands in for a null.
    bool has_all_values(std::size_t place) const;

    /// The columns of numbers that the table could have too: those that have all values, and in their first rows no
    /// lists of other lengths than its own.
    std::vector<std::string> fitting_names(SourceTable const& table) const;

    /// Of a job whose inputs are that many times as large.
    InputSize estimate_size(double scale, bool rows_are_events) const;

   private:
    CutRules rules_;
    ColumnPlan plan_;
    std::optional<std::size_t> run_;
    std::optional<std::size_t> event_;
    mutable std::unordered_map<std::string, std::optional<std::size_t>> loosely_named_;
  };
}  // namespace sluice::io
