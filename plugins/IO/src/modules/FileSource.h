#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include <set>
#include "plugins/IO/src/events/EventReader.h"
#include "plugins/IO/src/files/TableFiles.h"
#include "plugins/IO/src/modules/FirstFile.h"

namespace sluice::io {
  /// A source of the collections and columns that other modules ask for, from a list of files.
  class FileSource : public CollectionSource {
   public:
    void prepare() override;

    bool has_collections(bool will_run) override;
    std::string rows_of(std::string const& column) override;
    std::optional<std::vector<EventColumn>> event_columns() override;
    OpenOutput const& add_table(TableChoice const& choice) override;

    /// A conversion hands on that of its input.
    std::string attachment() const override;

    /// Makes the outputs for some events of a batch that its reader has given.
    void fill(EventBatch const& events, std::size_t first, BatchContext& batch) const;

    // For a writer that is choosing its columns:

    /// Null unless the columns of all inputs can be carried.
    FirstFile const* carrier() const { return first_ && can_carry_ ? &*first_ : nullptr; }
    SourceTable const& table_of(OpenOutput const& port) const { return tables_[place_of(port)]; }
    std::size_t place_of(OpenOutput const& port) const;
    bool rows_are_events() const { return rows_are_events_; }
    std::size_t input_count() const { return chunks_ ? SIZE_MAX : inputs_.paths.size(); }
    /// The columns of the first input but its keys, if those are known.
    std::vector<std::string> const& listed_names() const { return listed_names_; }
    bool has_keys() const { return has_keys_; }
    bool changes_columns() const { return !renames_.empty() || !typed_.empty(); }

    /// Whether the writer is all that reads the source.
    bool has_one_reader() const { return tables_.size() == 1 && tables_.front().request.readers == 1; }

    /// Has the reader keep a column of the first input, and returns its place among those that it keeps.
    std::size_t carry(std::size_t place);
    StoredColumn const& carried(std::size_t kept) const { return carried_[kept].column; }

    /// What the writer makes of the input.
    struct Use {
      bool takes_all_columns = false;
      bool writes_rows = false;
      bool copies = false;
    };
    void note(Use use);

   protected:
    /// `may_carry` says that its claims are `ReadEvents`.
    explicit FileSource(bool may_carry) : can_carry_(may_carry) {}

    /// Comes before `has_collections`. With `offers_all`, another runtime gets columns that it does not name.
    void read_chunks(std::shared_ptr<ChunkQueue> chunks, bool offers_all);

    std::vector<std::string> const& files() const { return inputs_.paths; }
    std::vector<SourceTable> const& tables() const { return tables_; }
    std::unique_ptr<EventReader> open_files(Shard shard, bool may_split_events);
    std::optional<InputSize> estimated_size() const;
    std::size_t carried_columns() const { return carried_.size(); }

    /// Puts the events' rows into the columns of one output, and calls `fail` for those that cannot be.
    void fill_table(EventBatch const& events, EventSpan span, std::size_t table, std::span<Index const> offsets,
                    std::span<void* const> into, std::function<void(Index, std::string const&)> const& fail) const;

    /// What the reader reads for one output.
    struct ReadTable {
      Schema columns;
      std::size_t first_column;
      std::optional<std::size_t> row_places;  ///< The one column of the output that is not read.
    };
    std::vector<ReadTable> const& read_tables() const { return read_tables_; }

   private:
    LayoutRules layout_rules() const;
    /// Whether the tables that the job reads leave no doubt that each row is an event.
    bool reads_collections() const;
    void look_at_inputs(bool will_run);
    Survey survey(SourceTable& table, SurveyRequest const& request);
    Survey survey_columnar(FirstFile const& first, SourceTable const& table);
    void note_long_numbers(SurveyRequest const& request, Survey& survey) const;
    Survey survey_csv(SurveyRequest const& request, std::vector<std::string> const& wanted);
    void compare_other_inputs(FirstFile const& first, SourceTable const& table, Survey& survey);
    std::optional<ColumnType> configured_type(std::size_t place) const;
    void add_to_rules(SourceTable const& table, CutRules& rules);

    Parameter<std::vector<std::filesystem::path>> files_{
        this, "files", {}, "CSV, Parquet, Arrow or ROOT files, folders of them, or patterns; '-' is standard input"};
    Parameter<Entries> columns_{this, "columns", std::nullopt,
                                "The types of columns, and their order in a file without a header"};
    Parameter<Entries> rename_{this, "rename", std::nullopt, "For a column of the files, the name that modules use"};
    Parameter<Entries> nulls_{this, "nulls", std::nullopt,
                              "For a column, the number that modules get for a null or an empty cell"};
    Parameter<std::string> tree_{this, "tree", std::nullopt, "The TTree or RNTuple, where a ROOT file has several"};
    Parameter<std::string> encoding_{this, "encoding", std::nullopt,
                                     "Of CSV without a byte-order mark, as iconv names it; by default UTF-8"};
    Parameter<bool> rows_are_events_given_{this, "rows_are_events", std::nullopt,
                                           "Whether each row is an event; by default it is in a file with lists"};
    Parameter<bool> events_span_files_{this, "events_span_files", std::nullopt,
                                       "Whether an event goes on in the next file if that starts with its number"};
    OpenOutput table_{this, "table"};
    std::deque<OpenOutput> further_tables_;

    Schema typed_;
    Renames renames_;
    InputFiles inputs_;
    std::shared_ptr<ChunkQueue> chunks_;
    bool offers_all_ = false;
    std::set<std::string> text_keys_;
    std::optional<FirstFile> first_;
    std::vector<SourceTable> tables_;
    std::vector<ReadTable> read_tables_;
    std::vector<CarriedColumn> carried_;
    std::map<std::size_t, std::size_t> carried_places_;
    std::vector<std::string> listed_names_;
    std::vector<std::string> all_names_;
    bool can_carry_;
    std::set<std::size_t> widened_;        ///< The columns that are carried as float64, since their types differ.
    std::set<std::string> long_in_first_;  ///< Compared columns that are a float64 only because of a later input.
    std::set<std::string> narrow_;         ///< Compared columns that are taken to be float32 in all inputs.
    bool rows_are_events_ = false;
    bool has_keys_ = true;
    Use use_;
    std::shared_ptr<InputFile> surveyed_;
  };

  /// The events of a batch, with the columns that are carried.
  class ReadEvents final : public Claim {
   public:
    ReadEvents(EventBatch read, FileSource const& source)
        : Claim(static_cast<Index>(read.size())), read_(std::move(read)), source_(&source) {}

    void fill_batch(Index first, BatchContext& batch) const override { source_->fill(read_, first, batch); }

    EventBatch const& read() const { return read_; }

   private:
    EventBatch read_;
    FileSource const* source_;
  };
}  // namespace sluice::io
