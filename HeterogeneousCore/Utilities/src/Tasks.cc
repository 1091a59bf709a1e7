// ThreadSanitizer cannot see how the prebuilt TBB library orders its threads. So this file is left uninstrumented,
// and states each hand-over instead.

#include "HeterogeneousCore/Utilities/interface/Tasks.h"

#include <tbb/blocked_range.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "HeterogeneousCore/Utilities/interface/detail/SharedWorkers.h"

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

    /// Counts what a job has left for later, which would otherwise run, or be lost, while the process ends. Another
    /// job's tasks do not count, since its threads may all be waiting for the caller of this one.
    struct AwaitEnqueued {
      ~AwaitEnqueued() {
        while (tasks > 0) std::this_thread::yield();
      }

      std::atomic<int> tasks = 0;
    };

    std::atomic<int> tasks_of_no_job = 0;
    thread_local std::atomic<int>* enqueued_tasks = &tasks_of_no_job;

    /// What a task has from the thread that starts it.
    struct Inherited {
      StopScope::Flag const* stop = StopScope::current();
      std::atomic<int>* enqueued = enqueued_tasks;
    };

    class JobScope {
     public:
      explicit JobScope(Inherited from) : stop_(from.stop), outer_(std::exchange(enqueued_tasks, from.enqueued)) {}
      ~JobScope() { enqueued_tasks = outer_; }
      JobScope(JobScope const&) = delete;
      JobScope& operator=(JobScope const&) = delete;

     private:
      StopScope stop_;
      std::atomic<int>* outer_;
    };

    /// An arena that the next job with as many threads gets again. Workers are slow to find a new one.
    class BorrowedArena {
     public:
      explicit BorrowedArena(int threads) {
        std::scoped_lock const lock(idle().mutex);
        if (!idle().arenas.contains(threads)) idle().arenas.emplace(threads, threads);
        node_ = idle().arenas.extract(threads);
      }
      ~BorrowedArena() {
        std::scoped_lock const lock(idle().mutex);
        idle().arenas.insert(std::move(node_));
      }
      BorrowedArena(BorrowedArena const&) = delete;
      BorrowedArena& operator=(BorrowedArena const&) = delete;

      tbb::task_arena* operator->() const { return &node_.mapped(); }

     private:
      using Arenas = std::multimap<int, tbb::task_arena>;

      struct Idle {
        std::mutex mutex;
        Arenas arenas;
      };

      static Idle& idle() {
        static auto* const all = new Idle;
        return *all;
      }

      Arenas::node_type node_;
    };

    /// An arena that has no place for TBB's workers, and threads that fill all its places but the caller's.
    class StaffedArena {
     public:
      explicit StaffedArena(int threads) : arena_(threads, threads) {
        arena_.initialize();
        try {
          for (int i = 1; i < threads; ++i)
            threads_.emplace_back([this] { arena_.execute([this] { shift_.wait(); }); });
        } catch (...) {
          end_shift();
          throw;
        }
      }
      ~StaffedArena() { end_shift(); }
      StaffedArena(StaffedArena const&) = delete;
      StaffedArena& operator=(StaffedArena const&) = delete;

      tbb::task_arena* operator->() { return &arena_; }

     private:
      void end_shift() {
        arena_.execute([this] { shift_.run_and_wait(std::move(end_of_shift_)); });
        threads_.clear();
      }

      tbb::task_arena arena_;
      // A thread that waits for a group runs the arena's other tasks meanwhile.
      tbb::task_group shift_;
      tbb::task_handle end_of_shift_ = shift_.defer([] {});
      std::vector<std::jthread> threads_;
    };

    std::atomic<bool> are_workers_left = false;

    template <class Arena>
    void run_in(Arena&& arena, std::function<void()> const& body) {
      AwaitEnqueued await;
      arena->execute([&, job = Inherited{.enqueued = &await.tasks}] {
        JobScope const scope(job);
        body();
      });
    }
  }  // namespace

  void leave_workers_to_device() { are_workers_left = true; }

  void with_threads(int threads, std::function<void()> const& body) {
    if (are_workers_left) return run_in(StaffedArena(threads), body);
    // The limit holds for the whole process, so it is only ever raised.
    std::optional<tbb::global_control> parallelism;
    if (threads > tbb::info::default_concurrency())
      parallelism.emplace(tbb::global_control::max_allowed_parallelism, threads);
    run_in(BorrowedArena(threads), body);
  }

}  // namespace sluice::detail

namespace sluice {
  int thread_count() { return tbb::this_task_arena::max_concurrency(); }

  void parallel_for(std::size_t count, std::size_t grain, std::function<void(std::size_t, std::size_t)> const& body) {
    using namespace detail;
    if (count <= grain || thread_count() == 1) return body(0, count);
    HandOver start;
    HandOver end;
    Fork const fork(start, end);
    Inherited const job;
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count, grain), [&](auto const& range) {
        Task const task(start, end);
        JobScope const scope(job);
        body(range.begin(), range.end());
      });
    });
  }

  void enqueue(std::function<void()> task) {
    using namespace detail;
    struct Pending {
      std::function<void()> task;
      HandOver start;
    };
    auto* const pending = new Pending{std::move(task), {}};
    pending->start.give();
    ++*enqueued_tasks;
    tbb::this_task_arena::enqueue([pending, job = Inherited()] {
      pending->start.take();
      JobScope const scope(job);
      std::unique_ptr<Pending>(pending)->task();
      --*job.enqueued;
    });
  }
}  // namespace sluice

namespace sluice::detail {

  struct WorkerGroup::State {
    std::function<void()> work;
    tbb::task_group tasks;
    HandOver start;
    HandOver end;
  };

  WorkerGroup::WorkerGroup(std::function<void()> work) : state_(std::make_unique<State>()) {
    state_->work = std::move(work);
  }

  WorkerGroup::~WorkerGroup() = default;

  void WorkerGroup::run_and_wait() {
    Fork const fork(state_->start, state_->end);
    state_->tasks.run_and_wait([this] { state_->work(); });
  }

  void WorkerGroup::spawn() {
    state_->tasks.run([state = state_.get(), job = Inherited()] {
      Task const task(state->start, state->end);
      JobScope const scope(job);
      state->work();
    });
  }
}  // namespace sluice::detail
