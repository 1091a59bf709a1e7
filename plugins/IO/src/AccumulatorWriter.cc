#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "plugins/IO/src/CsvFormat.h"
#include "plugins/IO/src/CsvOutput.h"

namespace sluice::io {
  namespace {
    class AccumulatorWriter final : public Writer {
     public:
      void prepare() override { CsvOutput::check_extension(*path_); }

      void open(JobInfo const& job) override {
        inputs_ = job.inputs;
        output_ = std::make_unique<CsvOutput>(*path_, inputs_);
      }

      void format(ScopedContext const&, std::string&) const override {}
      void commit(std::string_view) override {}

      void end_run(EventId const& last) override {
        if (*per_run_) write(input_.of_run(), last.run);
      }

      void close() override {
        write_rest();
        output_->publish();
      }

      std::optional<std::string> close_partial() override {
        write_rest();
        return output_->publish_partial(inputs_);
      }

     private:
      void write_rest() {
        auto const table = input_.of_job();
        *per_run_ ? write_header(table) : write(table, std::nullopt);
      }

      void write_header(Table const& table) {
        if (std::exchange(has_header_, true)) return;
        auto names = column_names(table.schema());
        if (*per_run_) names.insert(names.begin(), "run");
        output_->write_header(names);
      }

      void write(Table const& table, std::optional<std::uint64_t> run) {
        write_header(table);
        std::vector<ColumnCells> columns;
        for (auto const& column : table.schema()) columns.push_back({column.type, table.data(columns.size())});
        std::string bytes;
        append_rows(bytes, {.run = run, .columns = columns, .rows = static_cast<std::size_t>(table.size())});
        output_->write(bytes);
      }

      AccumulatorInput input_{this, "input", "The accumulator to write"};
      Parameter<bool> per_run_{this, "per_run", false, "Write it for each run, in place of once for the job"};
      Parameter<std::filesystem::path> path_{this, "path", "-",
                                             "A file that ends in .csv or .csv.gz; '-' is standard output"};
      std::vector<std::string> inputs_;
      bool has_header_ = false;
      std::unique_ptr<CsvOutput> output_;
    };
  }  // namespace

  SLUICE_MODULE(AccumulatorWriter, "Writes a histogram, a counter or a total as CSV");
}  // namespace sluice::io
