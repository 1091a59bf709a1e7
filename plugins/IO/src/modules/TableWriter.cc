#include <boost/container/small_vector.hpp>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Framework/interface/StagingWriter.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "plugins/IO/src/columnar/ChunkBuilder.h"
#include "plugins/IO/src/files/TableOutput.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t usual_columns = 16;

    class TableWriter final : public StagingWriter {
     public:
      void prepare() override {
        format_ = TableOutput::format_of(*path_);
        shape_.require(!shape_.is_set() || *shape_ == "rows" || *shape_ == "lists", "it must be rows or lists");
        shape_.require(*shape_ != "lists" || format_ != Format::csv, "CSV has no lists");
        root_class_.require(*root_class_ == "TTree" || *root_class_ == "RNTuple", "it must be TTree or RNTuple");
        tree_.require(!tree_->empty() && *tree_ != record_key, "it needs another name");
      }

      void open(JobInfo const& job) override {
        inputs_ = job.inputs;
        columns(false);                                // Refuses a clash of names before the first event.
        if (job.is_part && is_stream(*path_)) return;  // Its reader would take this part's end for the job's.
        output_ = std::make_unique<TableOutput>(*path_, inputs_, job.provenance, RootOptions{*tree_, *root_class_});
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

      void format(ScopedContext const& ctx, std::string& bytes) const override {
        auto const table = ctx.get(table_);
        boost::container::small_vector<ColumnCells, usual_columns> columns;
        for (auto const& column : table.schema()) columns.push_back({column.type, table.data(columns.size())});
        auto const& event = ctx.event();
        (format_ == Format::csv ? append_rows : pack_event)(
            bytes, {.run = event.has_run ? std::optional(event.run) : std::nullopt,
                    .number = event.number,
                    .columns = {columns.data(), columns.size()},
                    .rows = static_cast<std::size_t>(table.size()),
                    .file = names_files() ? std::optional<std::size_t>(event.input) : std::nullopt});
      }

      void commit(std::string_view bytes) override {
        start_output();
        if (!chunks_) return output_->write_lines(bytes);
        while (!bytes.empty()) {
          if (chunks_->take_event(bytes)) write_chunk();
        }
      }

      void stage(Publication& publication) override {
        start_output();
        write_chunk();
        output_->stage(publication);
      }

      std::optional<std::string> close_partial() override {
        if (!output_->has_started()) return std::nullopt;
        write_chunk();
        return output_->publish_partial();
      }

     private:
      bool names_files() const { return inputs_.size() > 1; }

      std::string describe(EventId const& event) const {
        auto const file = event.input < inputs_.size() ? " of " + input_name(inputs_[event.input]) : "";
        return fmt::format("event {}{}", event.number, file);
      }

      void start_output() {
        if (output_->has_started()) return;
        bool const has_runs = first_ && first_->has_run;
        output_->start(columns(has_runs));
        if (format_ != Format::csv)
          chunks_ = std::make_unique<ChunkBuilder>(columns(has_runs), has_runs, names_files());
      }

      void write_chunk() {
        if (!chunks_) return;
        output_->write(chunks_->chunk());
        chunks_->clear();
      }

      std::vector<StoredColumn> columns(bool has_runs) const {
        bool const has_lists = shape_.is_set() ? *shape_ == "lists" : format_ == Format::root;
        std::vector<StoredColumn> all;
        auto const add_own = [&](std::string const& name) {
          if (find_column(table_.schema(), name)) {
            throw ConfigError("it writes a column '{}' of its own; leave that name out of its columns", name);
          }
          all.push_back({name, ColumnType::uint64});
        };
        if (has_runs) add_own("run");
        add_own("event");
        for (auto const& column : table_.schema()) all.push_back({column.name, column.type, has_lists});
        if (names_files()) add_own("file");
        return all;
      }

      JoinedInput table_{this};
      Parameter<std::filesystem::path> path_{this, "path", "-", std::string(output_path_help)};
      Parameter<std::string> shape_{this, "shape", std::nullopt,
                                    "rows, or lists for one row per event; ROOT has lists by default"};
      Parameter<std::string> tree_{this, "tree", RootOptions().tree, "The table's name in a ROOT file"};
      Parameter<std::string> root_class_{this, "root_class", RootOptions().root_class, "TTree or RNTuple"};
      Format format_ = Format::csv;
      std::vector<std::string> inputs_;
      std::optional<EventId> first_;
      std::unique_ptr<TableOutput> output_;
      std::unique_ptr<ChunkBuilder> chunks_;
    };
  }  // namespace

  SLUICE_MODULE(TableWriter, "Writes joined tables as CSV, Parquet, Arrow or ROOT, in the order of the input");
}  // namespace sluice::io
