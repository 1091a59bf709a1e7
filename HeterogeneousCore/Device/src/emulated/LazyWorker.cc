#include "HeterogeneousCore/Device/src/emulated/LazyWorker.h"

#include <thread>

namespace sluice::detail {
  LazyWorker::LazyWorker() {
    std::thread([this] { run(); }).detach();
  }

  void LazyWorker::push(std::function<void()> task) {
    std::scoped_lock const lock(mutex_);
    tasks_.push_back(std::move(task));
    ++pushed_;
  }

  std::uint64_t LazyWorker::pushed() {
    std::scoped_lock const lock(mutex_);
    return pushed_;
  }

  bool LazyWorker::poll(std::uint64_t count) {
    std::scoped_lock const lock(mutex_);
    demand(count);
    return finished_ >= count;
  }

  void LazyWorker::wait(std::uint64_t count) {
    std::unique_lock lock(mutex_);
    demand(count);
    changed_.wait(lock, [&] { return finished_ >= count; });
  }

  void LazyWorker::demand(std::uint64_t count) {
    if (count <= demanded_) return;
    demanded_ = count;
    changed_.notify_all();
  }

  void LazyWorker::run() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return finished_ < demanded_; });
      auto task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
      ++finished_;
      changed_.notify_all();
    }
  }
}  // namespace sluice::detail
