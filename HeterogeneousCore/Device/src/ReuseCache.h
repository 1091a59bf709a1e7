#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace sluice::detail {
  /// Keeps objects that are costly to make, and hands each out again once its last user has let go.
  /// It must outlive what it hands out.
  template <class T>
  class ReuseCache {
   public:
    template <class Make>
    std::shared_ptr<T> get(Make make) {
      T* object = take_idle();
      if (!object) object = adopt(make());
      return std::shared_ptr<T>(object, [this](T* returned) {
        std::scoped_lock const lock(mutex_);
        idle_.push_back(returned);
      });
    }

   private:
    T* take_idle() {
      std::scoped_lock const lock(mutex_);
      if (idle_.empty()) return nullptr;
      T* const object = idle_.back();
      idle_.pop_back();
      return object;
    }

    T* adopt(std::unique_ptr<T> object) {
      std::scoped_lock const lock(mutex_);
      all_.push_back(std::move(object));
      idle_.reserve(all_.capacity());  // So that returning one cannot throw.
      return all_.back().get();
    }

    std::mutex mutex_;
    std::vector<std::unique_ptr<T>> all_;
    std::vector<T*> idle_;
  };
}  // namespace sluice::detail
