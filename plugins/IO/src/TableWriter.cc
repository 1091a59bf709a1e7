#include <boost/container/small_vector.hpp>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "plugins/IO/src/CsvFormat.h"
#include "plugins/IO/src/CsvOutput.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t usual_columns = 16;

    class TableWriter final : public Writer {
     public:
      void prepare() override { CsvOutput::check_extension(*path_); }

      void open(JobInfo const& job) override {
        inputs_ = job.inputs;
        header(false);  // Refuses a clash of names before the first event.
        output_ = std::make_unique<CsvOutput>(*path_, inputs_);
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
        append_rows(bytes, {.run = event.has_run ? std::optional(event.run) : std::nullopt,
                            .number = event.number,
                            .columns = {columns.data(), columns.size()},
                            .rows = static_cast<std::size_t>(table.size()),
                            .file = names_files() ? std::optional<std::size_t>(event.input) : std::nullopt});
      }

      void commit(std::string_view bytes) override {
        start_output();
        output_->write(bytes);
      }

      void close() override {
        start_output();
        output_->publish();
      }

      std::optional<std::string> close_partial() override {
        return has_header_ ? output_->publish_partial(inputs_) : std::nullopt;
      }

     private:
      bool names_files() const { return inputs_.size() > 1; }

      std::string describe(EventId const& event) const {
        auto const file = event.input < inputs_.size() ? " of " + detail::input_name(inputs_[event.input]) : "";
        return fmt::format("event {}{}", event.number, file);
      }

      void start_output() {
        if (!std::exchange(has_header_, true)) output_->write_header(header(first_ && first_->has_run));
      }

      std::vector<std::string> header(bool has_runs) const {
        auto names = column_names(table_.schema());
        auto const add_own = [&](auto place, std::string const& name) {
          if (find_column(table_.schema(), name)) {
            throw ConfigError("it writes a column '{}' of its own; leave that name out of its columns", name);
          }
          names.insert(place, name);
        };
        add_own(names.begin(), "event");
        if (has_runs) add_own(names.begin(), "run");
        if (names_files()) add_own(names.end(), "file");
        return names;
      }

      JoinedInput table_{this};
      Parameter<std::filesystem::path> path_{this, "path", "-",
                                             "A file that ends in .csv or .csv.gz; '-' is standard output"};
      std::vector<std::string> inputs_;
      std::optional<EventId> first_;
      bool has_header_ = false;
      std::unique_ptr<CsvOutput> output_;
    };
  }  // namespace

  SLUICE_MODULE(TableWriter, "Writes joined tables as CSV, in the order of the input");
}  // namespace sluice::io
