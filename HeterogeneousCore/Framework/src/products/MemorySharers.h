#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace sluice::detail {
  /// The jobs that run in one workspace at once. An event is too large only if it does not fit while its job is the
  /// only one. Any thread may use it.
  class MemorySharers {
   public:
    /// Counts a job as running, for as long as it lives.
    class Running {
     public:
      explicit Running(MemorySharers& sharers) : sharers_(sharers) { sharers_.change(1); }
      ~Running() { sharers_.change(-1); }
      Running(Running const&) = delete;
      Running& operator=(Running const&) = delete;

     private:
      MemorySharers& sharers_;
    };

    /// Changes whenever a job starts or stops.
    std::uint64_t mark() const;
    /// Whether the caller's job has been the only one since that mark.
    bool is_alone_since(std::uint64_t mark) const;

    void note_progress() { progress_.fetch_add(1, std::memory_order_relaxed); }

    /// For a job that holds no memory: returns when no other runs, or one has ended. Returns false if it was
    /// interrupted, or if the others stand still, as they do when they wait for this one.
    bool await_others();

   private:
    void change(int jobs);

    mutable std::mutex mutex_;
    int running_ = 0;  ///< Without those that wait.
    std::uint64_t changes_ = 0;
    std::uint64_t ended_ = 0;
    std::atomic<std::uint64_t> progress_{0};
  };
}  // namespace sluice::detail
