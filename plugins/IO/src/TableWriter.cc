#include <boost/container/small_vector.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "plugins/IO/src/CsvFormat.h"
#include "plugins/IO/src/CsvOutput.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t usual_columns = 16;

    class TableWriter final : public Writer {
     public:
      void prepare() override { CsvOutput::check_extension(*path_); }

      void open(JobInfo const& job) override {
        for (auto const& input : job.inputs) {
          if (is_same_file(*path_, input))
            throw ConfigError("the output is also the input '{}'; choose another", input);
        }
        names_files_ = job.inputs.size() > 1;
        output_ = std::make_unique<CsvOutput>(*path_, header());
      }

      void format(ScopedContext const& ctx, std::string& bytes) const override {
        auto const table = ctx.get(table_);
        boost::container::small_vector<ColumnCells, usual_columns> columns;
        for (auto const& column : table.schema()) columns.push_back({column.type, table.data(columns.size())});
        append_rows(bytes, {.number = ctx.event().number,
                            .columns = {columns.data(), columns.size()},
                            .rows = static_cast<std::size_t>(table.size()),
                            .file = names_files_ ? std::optional<std::size_t>(ctx.event().input) : std::nullopt});
      }

      void commit(std::string_view bytes) override { output_->write(bytes); }

      void close() override { output_->publish(); }

     private:
      std::vector<std::string> header() const {
        auto names = column_names(table_.schema());
        auto const add_own = [&](auto place, std::string const& name) {
          if (find_column(table_.schema(), name)) {
            throw ConfigError("it writes a column '{}' of its own; leave that name out of its columns", name);
          }
          names.insert(place, name);
        };
        add_own(names.begin(), "event");
        if (names_files_) add_own(names.end(), "file");
        return names;
      }

      JoinedInput table_{this};
      Parameter<std::string> path_{this, "path", "-", "A file that ends in .csv or .csv.gz; '-' is standard output"};
      bool names_files_ = false;
      std::unique_ptr<CsvOutput> output_;
    };
  }  // namespace

  SLUICE_MODULE(TableWriter, "Writes joined tables as CSV, in the order of the input");
}  // namespace sluice::io
