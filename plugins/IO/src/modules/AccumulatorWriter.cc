#include <filesystem>
#include <optional>
#include <string>

#include "HeterogeneousCore/Framework/interface/StagingWriter.h"
#include "plugins/IO/src/tools/Sums.h"

namespace sluice::io {
  namespace {
    class AccumulatorWriter final : public StagingWriter {
     public:
      void prepare() override {
        TableOutput::format_of(*path_);
        may_have_run_hooks = *per_run_;
      }

      void open(JobInfo const& job) override {
        if (job.is_part && is_stream(*path_)) return;
        output_ = std::make_unique<SumsOutput>(*path_, job.inputs, job.provenance, input_.kind(), *per_run_);
      }

      void format_batch(BatchContext&) const override {}
      void commit(std::string_view) override {}

      void end_run(EventId const& last) override {
        if (*per_run_) output_->add(input_.sums_of_run(), last.run);
      }

      void stage(Publication& publication) override { end().stage(publication); }
      std::optional<std::string> close_partial() override { return end().publish_partial(); }

     private:
      TableOutput& end() {
        if (!*per_run_) output_->add(input_.sums_of_job(), 0);
        return output_->end();
      }

      AccumulatorInput input_{this, "input", "The accumulator to write"};
      Parameter<bool> per_run_{this, "per_run", false, "Write it for each run, in place of once for the job"};
      Parameter<std::filesystem::path> path_{this, "path", "-", std::string(output_path_help)};
      std::unique_ptr<SumsOutput> output_;
    };
  }  // namespace

  SLUICE_MODULE(AccumulatorWriter, "Writes a histogram, a counter or a total as a table");
}  // namespace sluice::io
