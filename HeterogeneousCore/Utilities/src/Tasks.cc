// ThreadSanitizer cannot see how the prebuilt TBB library orders its threads. So this file is left uninstrumented,
// and states each hand-over instead.

#include "HeterogeneousCore/Utilities/interface/Tasks.h"

#include <tbb/blocked_range.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <atomic>
#include <thread>

#ifdef SLUICE_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace sluice::detail {
  namespace {
    /// What comes before `give` happens before what follows `take`.
    struct HandOver {
#ifdef SLUICE_THREAD_SANITIZER
      void give() { __tsan_release(this); }
      void take() { __tsan_acquire(this); }
#else
      void give() {}
      void take() {}
#endif
    };

    /// Takes one hand-over now, and gives another at the end of the scope.
    class Task {
     public:
      Task(HandOver& start, HandOver& end) : end_(&end) { start.take(); }
      ~Task() { end_->give(); }

     private:
      HandOver* end_;
    };

    /// The other side of `Task`.
    class Fork {
     public:
      Fork(HandOver& start, HandOver& end) : end_(&end) { start.give(); }
      ~Fork() { end_->take(); }

     private:
      HandOver* end_;
    };

    std::atomic<int> enqueued_tasks{0};

    /// A task that was left for later would otherwise run, or be lost, while the process ends.
    struct AwaitEnqueued {
      ~AwaitEnqueued() {
        while (enqueued_tasks > 0) std::this_thread::yield();
      }
    };
  }  // namespace

  void with_threads(int threads, std::function<void()> const& body) {
    tbb::global_control const parallelism(tbb::global_control::max_allowed_parallelism, threads);
    tbb::task_arena arena(threads);
    AwaitEnqueued const await;
    arena.execute(body);
  }

  int thread_count() { return tbb::this_task_arena::max_concurrency(); }

  void parallel_for(std::size_t count, std::size_t grain, std::function<void(std::size_t, std::size_t)> const& body) {
    if (count <= grain || thread_count() == 1) return body(0, count);
    HandOver start;
    HandOver end;
    Fork const fork(start, end);
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count, grain), [&](auto const& range) {
        Task const task(start, end);
        body(range.begin(), range.end());
      });
    });
  }

  void enqueue(std::function<void()> task) {
    struct Pending {
      std::function<void()> task;
      HandOver start;
    };
    auto* const pending = new Pending{std::move(task), {}};
    pending->start.give();
    ++enqueued_tasks;
    tbb::this_task_arena::enqueue([pending] {
      pending->start.take();
      std::unique_ptr<Pending>(pending)->task();
      --enqueued_tasks;
    });
  }

  struct Crew::State {
    std::function<void()> work;
    tbb::task_group tasks;
    HandOver start;
    HandOver end;
  };

  Crew::Crew(std::function<void()> work) : state_(std::make_unique<State>()) { state_->work = std::move(work); }

  Crew::~Crew() = default;

  void Crew::run_and_wait() {
    Fork const fork(state_->start, state_->end);
    state_->tasks.run_and_wait([this] { state_->work(); });
  }

  void Crew::recruit() {
    state_->tasks.run([state = state_.get()] {
      Task const task(state->start, state->end);
      state->work();
    });
  }
}  // namespace sluice::detail
