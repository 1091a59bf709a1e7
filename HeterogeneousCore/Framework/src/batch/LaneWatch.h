#pragma once

#include "HeterogeneousCore/Framework/src/batch/Batch.h"
#include "HeterogeneousCore/Framework/src/verify/Trial.h"

namespace sluice::detail {
  /// Tells one lane's watcher what each module may touch, and passes its findings on.
  class LaneWatch final : Watcher::Client {
   public:
    LaneWatch(Batch& batch, Trial& trial);
    ~LaneWatch() override;
    LaneWatch(LaneWatch const&) = delete;
    LaneWatch& operator=(LaneWatch const&) = delete;

    /// The present stage's inputs have arrived.
    void begin_stage();

    /// Calls the module's own code, for one event or for `all_events`.
    void run_module(Index event, std::function<void()> const& call);

    /// Looks for cells of outputs that nothing has written. The host must know the verdicts and the sizes.
    void end_stage();

   private:
    void list_outputs(Index event) override;
    void report(Finding::Kind kind, Site const& site, Index event, std::string message) override;
    void suspect(Site const& site, Suspect reason) override;
    void note_unwatched(KernelInfo const& kernel) override;

    void add_regions(Port const& port, Index event, Region::Role role);
    void check_written(OutputPort const& output, Index event);

    Batch& batch_;
    Trial& trial_;
    Watcher watcher_;
    std::map<Module const*, Segment> variables_;
    std::vector<std::size_t> outputs_listed_;                        ///< By event: how many were made at the last look.
    std::set<std::pair<std::size_t, KernelInfo const*>> unwatched_;  ///< With their stages.
    std::uint64_t native_calls_ = 0;
  };
}  // namespace sluice::detail
