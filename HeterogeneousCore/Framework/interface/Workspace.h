#pragma once

#include <memory>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  namespace detail {
    class WarmJob;
    class WorkspaceState;
  }  // namespace detail

  /// What jobs leave behind for later ones: lanes, streams and memory caches, on whichever devices they have used.
  ///
  /// Copies refer to the same workspace, which lasts as long as any of them or of its pipelines. Pipelines with the
  /// same devices and memory settings share their streams, caches and `memory_limit`. Any thread may use it.
  class SLUICE_API Workspace {
   public:
    /// An empty one. It touches no device.
    Workspace();

    /// The device memory and pinned memory that it holds, with that of running jobs.
    std::size_t held_bytes() const;

    /// Gives back the memory that no running job uses. A job that runs out of memory does so by itself.
    void release_memory() const;

   private:
    friend class Pipeline;
    friend class detail::WarmJob;

    std::shared_ptr<detail::WorkspaceState> state_;
  };
}  // namespace sluice
