#pragma once

#include <mutex>

#include "HeterogeneousCore/Framework/src/runtime/PreparedJob.h"

namespace sluice::detail {
  /// The inside of a `Workspace`. Any thread may use it.
  class WorkspaceState {
   public:
    /// The same for all jobs that ask for the same devices and memory.
    std::shared_ptr<JobMemory> memory_for(Execution const& execution);

    /// Keeps a job that has ended for the pipeline's next one.
    void put(void const* pipeline, std::unique_ptr<PreparedJob> job);

    /// The one that was put last, or null.
    std::unique_ptr<PreparedJob> take(void const* pipeline);

    std::size_t held_bytes();
    void release_memory();

    MemorySharers sharers;

   private:
    void evict_idle_lanes();
    std::vector<std::shared_ptr<JobMemory>> memories();

    std::mutex memories_mutex_;
    std::vector<std::pair<Execution, std::shared_ptr<JobMemory>>> memories_;
    std::mutex idle_mutex_;
    std::vector<std::pair<void const*, std::unique_ptr<PreparedJob>>> idle_;
  };
}  // namespace sluice::detail
