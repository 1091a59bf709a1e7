#include "HeterogeneousCore/Framework/interface/Workspace.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/src/runtime/WorkspaceState.h"

namespace sluice::detail {
  std::shared_ptr<JobMemory> WorkspaceState::memory_for(Execution const& execution) {
    auto const key = [](Execution const& of) {
      return std::tie(of.devices, of.memory, of.memory_limit, of.memory_log, of.reserve_device_bytes,
                      of.reserve_pinned_bytes);
    };
    std::scoped_lock const lock(memories_mutex_);
    for (auto const& [known, memory] : memories_) {
      if (key(known) == key(execution)) return memory;
    }
    return memories_
        .emplace_back(execution, std::make_shared<JobMemory>(
                                     execution, [this] { evict_idle_lanes(); }, &sharers))
        .second;
  }

  void WorkspaceState::put(void const* pipeline, std::unique_ptr<PreparedJob> job) {
    std::scoped_lock const lock(idle_mutex_);
    idle_.emplace_back(pipeline, std::move(job));
  }

  std::unique_ptr<PreparedJob> WorkspaceState::take(void const* pipeline) {
    std::scoped_lock const lock(idle_mutex_);
    auto const found = std::find_if(idle_.rbegin(), idle_.rend(), [&](auto& idle) { return idle.first == pipeline; });
    if (found == idle_.rend()) return nullptr;
    auto job = std::move(found->second);
    idle_.erase(std::prev(found.base()));
    return job;
  }

  void WorkspaceState::evict_idle_lanes() {
    {
      std::scoped_lock const lock(idle_mutex_);
      for (auto const& [pipeline, job] : idle_) job->evict();
    }
    for (auto const& memory : memories()) memory->drop_idle_streams();
  }

  std::vector<std::shared_ptr<JobMemory>> WorkspaceState::memories() {
    std::scoped_lock const lock(memories_mutex_);
    std::vector<std::shared_ptr<JobMemory>> all(memories_.size());
    std::ranges::transform(memories_, all.begin(), [](auto const& known) { return known.second; });
    return all;
  }

  std::size_t WorkspaceState::held_bytes() {
    std::size_t bytes = 0;
    for (auto const& memory : memories()) bytes += memory->held_bytes();
    return bytes;
  }

  void WorkspaceState::release_memory() {
    for (auto const& memory : memories()) memory->release();
  }
}  // namespace sluice::detail

namespace sluice {
  Workspace::Workspace() : state_(std::make_shared<detail::WorkspaceState>()) {}

  std::size_t Workspace::held_bytes() const { return state_->held_bytes(); }

  void Workspace::release_memory() const { state_->release_memory(); }
}  // namespace sluice
