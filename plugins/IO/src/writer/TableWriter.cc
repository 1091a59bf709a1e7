#include <array>

#include "HeterogeneousCore/Framework/interface/Registration.h"
#include "HeterogeneousCore/Framework/interface/StagingWriter.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "plugins/IO/src/files/Dataset.h"
#include "plugins/IO/src/files/TableOutput.h"
#include "plugins/IO/src/writer/WrittenBatch.h"

namespace sluice::io {
  namespace {
    class TableWriter final : public StagingWriter {
     public:
      void prepare() override {
        format_ = TableOutput::format_of(names_dataset(*path_) ? path_->parent_path() : *path_);
        if (std::error_code missing; names_dataset(*path_) && is_regular_file(path_->parent_path(), missing))
          throw ConfigError("its output is to be a folder, but '{}' is a file", path_->parent_path().string());
        shape_.require(!shape_.is_set() || *shape_ == "rows" || *shape_ == "lists", "it must be rows or lists");
        shape_.require(*shape_ != "lists" || format_ != Format::csv, "CSV has no lists");
        root_class_.require(*root_class_ == "TTree" || *root_class_ == "RNTuple", "it must be TTree or RNTuple");
        tree_.require(!tree_->empty() && *tree_ != record_key, "it needs another name");
        table_.choose = [this](std::vector<OfferedTable> const& tables) {
          plan_ =
              plan_writer(table_, tables, format_, shape_.is_set() ? std::optional(*shape_ == "rows") : std::nullopt);
        };
      }

      bool writes_parts() const override { return names_dataset(*path_); }

      void open(JobInfo const& job) override {
        inputs_ = job.inputs;
        has_several_inputs_ = job.has_several_inputs;
        for (std::size_t keys = 0; keys < columns_.size(); ++keys)
          columns_[keys] = with_identities(keys % 2 != 0, keys / 2 != 0);
        columns_for({});                               // Refuses a clash of names before the first event.
        if (job.is_part && is_stream(*path_)) return;  // Its reader would take this part's end for the job's.
        output_ = std::make_unique<TableOutput>(
            writes_parts() ? open_part(*path_, job.shard) : path_->string(), inputs_, job.provenance,
            RootOptions{tree_.is_set() || plan_.tree.empty() ? *tree_ : plan_.tree, *root_class_});
      }

      /// Only the events tell whether there are runs, so the header waits for them.
      void begin_run(EventId const& first) override {
        if (!first_) {
          first_ = first;
        } else if (first.has_run != first_->has_run) {
          throw Error("{} has a run, but {} has none; give all events a run, or write them in separate jobs",
                      describe(first.has_run ? first : *first_), describe(first.has_run ? *first_ : first));
        }
      }

      void format_batch(BatchContext& batch) const override {
        if (batch.size() > 0) write_batch(batch, table_, plan_, columns_for(batch.event(0)), format_ == Format::csv);
      }

      void commit(std::string_view bytes) override {
        std::string copy(bytes);
        take(copy);
      }

      void take(std::string& bytes) override {
        start_output();
        output_->take(bytes);
      }

      void stage(Publication& publication) override {
        start_output();
        output_->stage(publication);
      }

      std::optional<std::string> close_partial() override {
        return output_->has_started() ? output_->publish_partial() : std::nullopt;
      }

     private:
      struct Columns {
        std::vector<PlannedColumn> all;
        std::string clash;  ///< The name of one that it would add, if another has that.
      };

      std::string describe(EventId const& event) const {
        auto const file = event.input < inputs_.size() ? " of " + input_name(inputs_[event.input]) : "";
        return fmt::format("event {}{}", event.number, file);
      }

      void start_output() {
        if (output_->has_started()) return;
        // A part without events must have the columns of the others.
        auto const* const carrier = writes_parts() && plan_.source ? plan_.source->carrier() : nullptr;
        EventId const likely{.has_run = carrier && carrier->run(), .has_file = carrier && carrier->file_key()};
        TableShape shape{{}, plan_.as_rows, plan_.metadata, has_several_inputs_};
        for (auto const& column : columns_for(first_.value_or(likely))) shape.columns.push_back(column.stored);
        output_->start(shape);
      }

      Columns with_identities(bool has_run, bool has_file) const {
        using Kind = PlannedColumn::Kind;
        Columns columns;
        auto const is_taken = [&](std::string_view name) {
          return std::ranges::any_of(plan_.columns, [&](auto const& column) { return column.stored.name == name; });
        };
        auto const add_own = [&](std::string_view name, Kind kind) {
          if (is_taken(name)) columns.clash = name;
          columns.all.push_back({{std::string(name), ColumnType::uint64}, kind});
        };
        if (plan_.adds_run && has_run) add_own(run_column, Kind::run);
        if (plan_.adds_event) add_own(event_column, Kind::event);
        columns.all.insert(columns.all.end(), plan_.columns.begin(), plan_.columns.end());
        if (plan_.adds_file && (has_several_inputs_ || (has_file && !is_taken(file_column))))
          add_own(file_column, Kind::file);
        return columns;
      }

      std::vector<PlannedColumn> const& columns_for(EventId const& event) const {
        auto const& [all, clash] = columns_[(event.has_run ? 1 : 0) + (event.has_file ? 2 : 0)];
        if (!clash.empty())
          throw ConfigError("it writes a column '{}' of its own; leave that name out of its columns", clash);
        return all;
      }

      JoinedInput table_{this};
      Parameter<std::filesystem::path> path_{
          this, "path", "-",
          fmt::format("{}. With a / at its end it is a folder, with a file for each part", output_path_help)};
      Parameter<std::string> shape_{this, "shape", std::nullopt,
                                    "rows, or lists for one row per event; by default whichever loses nothing"};
      Parameter<std::string> tree_{this, "tree", RootOptions().tree,
                                   "The table's name in a ROOT file; a skim keeps that of its input"};
      Parameter<std::string> root_class_{this, "root_class", RootOptions().root_class, "TTree or RNTuple"};
      Format format_ = Format::csv;
      WriterPlan plan_;
      std::array<Columns, 4> columns_;  ///< By whether the events have a run, and a file.
      std::vector<std::string> inputs_;
      bool has_several_inputs_ = false;
      std::optional<EventId> first_;
      std::unique_ptr<TableOutput> output_;
    };
  }  // namespace

  SLUICE_MODULE(TableWriter, "Writes joined tables as CSV, Parquet, Arrow or ROOT, in the order of the input");
}  // namespace sluice::io
