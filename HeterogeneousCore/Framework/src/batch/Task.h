#pragma once

#include <coroutine>
#include <exception>
#include <utility>

namespace sluice::detail {
  /// A lane's work that may have to wait. It starts at once, and another task can `co_await` it.
  /// Destroying it abandons it where it waits.
  class [[nodiscard]] Task {
   public:
    struct promise_type {
      struct Return : std::suspend_always {
        std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> ended) const noexcept {
          return ended.promise().caller;
        }
      };

      Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
      std::suspend_never initial_suspend() const noexcept { return {}; }
      Return final_suspend() const noexcept { return {}; }
      void return_void() const {}
      void unhandled_exception() { thrown = std::current_exception(); }

      std::coroutine_handle<> caller = std::noop_coroutine();
      std::exception_ptr thrown;
    };

    /// One that has nothing to do.
    Task() = default;
    Task(Task&& other) noexcept : frame_(std::exchange(other.frame_, nullptr)) {}

    Task& operator=(Task&& other) noexcept {
      std::swap(frame_, other.frame_);
      return *this;
    }

    ~Task() {
      if (frame_) frame_.destroy();
    }

    bool await_ready() const { return !frame_ || frame_.done(); }
    void await_suspend(std::coroutine_handle<> caller) const { frame_.promise().caller = caller; }

    /// Throws what the task has thrown.
    void await_resume() const {
      if (frame_ && frame_.promise().thrown) std::rethrow_exception(frame_.promise().thrown);
    }

   private:
    explicit Task(std::coroutine_handle<promise_type> frame) : frame_(frame) {}

    std::coroutine_handle<promise_type> frame_;
  };
}  // namespace sluice::detail
