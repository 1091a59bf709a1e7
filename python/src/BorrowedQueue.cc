#include "python/src/BorrowedQueue.h"

#include <algorithm>
#include <mutex>

#include "python/src/Streams.h"

namespace sluice::python {
  namespace {
    struct IdleQueues {
      std::mutex mutex;
      std::vector<std::unique_ptr<Queue>> queues;
      std::uint64_t generation = 0;
    };

    /// Never destroyed, so that no device call runs in a static destructor.
    IdleQueues& idle_queues() {
      static auto* const all = new IdleQueues;
      return *all;
    }
  }  // namespace

  BorrowedQueue::BorrowedQueue(Device device) : guard_(device) {
    auto const& stream = current_stream(device);
    {
      auto& [mutex, queues, generation] = idle_queues();
      std::scoped_lock const lock(mutex);
      generation_ = generation;
      auto const found = std::ranges::find_if(queues, [&](auto const& queue) { return queue->stream() == stream; });
      if (found != queues.end()) {
        queue_ = std::move(*found);
        queues.erase(found);
        return;
      }
    }
    queue_ = std::make_unique<Queue>(stream, device_memory(device), pinned_memory(device));
  }

  void BorrowedQueue::finish() {
    queue_->wait();
    if (lane_stream() && *lane_stream() == queue_->stream()) return;  // That stream goes with its job.
    auto& [mutex, queues, generation] = idle_queues();
    std::scoped_lock const lock(mutex);
    if (generation == generation_) queues.push_back(std::move(queue_));
  }

  void BorrowedQueue::forget_all() {
    auto& [mutex, queues, generation] = idle_queues();
    std::unique_lock lock(mutex);
    ++generation;
    auto const forgotten = std::exchange(queues, {});
    lock.unlock();
  }
}  // namespace sluice::python
