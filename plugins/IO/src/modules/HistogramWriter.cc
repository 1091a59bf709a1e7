#include <algorithm>
#include <cmath>

#include "HeterogeneousCore/Framework/interface/Accumulator.h"
#include "HeterogeneousCore/Framework/interface/StagingWriter.h"
#include "HeterogeneousCore/Utilities/interface/OutputFile.h"
#include "plugins/IO/src/files/FileRecord.h"
#include "plugins/IO/src/files/TableFiles.h"
#include "plugins/IO/src/files/Text.h"

namespace sluice::io {
  namespace {
    /// JSON has no numbers for the edges that are infinite or NaN, so those are text.
    Json columns_as_json(TallyTable const& table) {
      Json columns;
      if (!table.names.empty()) columns["name"] = table.names;
      for (std::size_t i = 0; auto const& column : table.schema) {
        auto& cells = columns[column.name];
        auto const add = [&](auto cell) {
          cells.push_back(std::isfinite(cell) ? Json(cell) : Json(fmt::to_string(cell)));
        };
        std::visit([&](auto const& own) { std::ranges::for_each(own, add); }, table.columns[i++]);
      }
      return columns;
    }

    bool is_binned(TallyTable const& table) {
      return find_column(table.schema, "count") &&
             (!table.names.empty() || find_column(table.schema, "low") || find_column(table.schema, "x_low"));
    }

    class HistogramWriter final : public StagingWriter {
     public:
      void prepare() override {
        path_.require(lower_case(path_->string()).ends_with(".root"), "it must end in .root");
        items_ = &inputs_.expand();
      }

      void open(JobInfo const& job) override {
        for (auto const& input : job.inputs) require_not_input(*path_, input);
        for (auto const& item : *items_) {
          auto const kind = item.kind();
          if (!is_binned(kind.table(item.sums_of_job())))
            throw ConfigError("'{}.{}' is no histogram or cutflow; write it with an AccumulatorWriter", kind.module,
                              kind.name);
        }
        arrow_bridge().require_uproot();
        if (file_.emplace(*path_).target().empty())
          throw ConfigError("a ROOT file cannot be written to the stream '{}'", path_->string());
        record_ = job.provenance;
      }

      void format_batch(BatchContext&) const override {}
      void commit(std::string_view) override {}

      void stage(Publication& publication) override {
        Json tables;
        for (auto const& item : *items_) {
          auto const kind = item.kind();
          auto const shares_module = [&](AccumulatorInput const& other) { return other.kind().module == kind.module; };
          auto const name =
              std::ranges::count_if(*items_, shares_module) > 1 ? kind.module + "_" + kind.name : kind.module;
          tables[name] = columns_as_json(kind.table(item.sums_of_job()));
        }
        auto& file = file_.value();  // NOLINT(bugprone-unchecked-optional-access)
        try {
          arrow_bridge().write_histograms(file.descriptor(), to_text(tables), record_);
        } catch (Error const& error) {
          throw Error("{}: cannot write: {}", path_->string(), error.what());
        }
        file.stage(publication);
      }

     private:
      AccumulatorInputs inputs_{this, "inputs", "The histograms and cutflows to write"};
      Parameter<std::filesystem::path> path_{this, "path", "histograms.root", "A file that ends in .root"};
      std::deque<AccumulatorInput>* items_ = nullptr;
      std::optional<OutputFile> file_;
      std::string record_;
    };
  }  // namespace

  SLUICE_MODULE(HistogramWriter, "Writes histograms into a ROOT file, as TH1D, TH2D and TH3D");
}  // namespace sluice::io
