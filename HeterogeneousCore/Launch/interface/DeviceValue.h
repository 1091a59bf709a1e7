#pragma once

#include <span>

#include "HeterogeneousCore/Launch/interface/Queue.h"

namespace sluice {
  /// Owns one value in device memory. It is a `DeviceScalar` for launches, and belongs to the queue that made it.
  template <class T>
  class DeviceValue : public DeviceScalar<T> {
   public:
    /// Uninitialised.
    explicit DeviceValue(Queue& queue) : DeviceValue(queue.make<T>(1)) {}
    DeviceValue(T const& value, Queue& queue) : DeviceValue(queue) { set(value, queue); }

    /// Waits for the queue.
    T get(Queue& queue) const { return queue.read(cell_).front(); }

    /// `value` may go as soon as the call returns.
    void set(T const& value, Queue& queue) { queue.upload(cell_, std::span(&value, 1)); }

   private:
    explicit DeviceValue(DeviceBuffer<T> cell) : DeviceScalar<T>(cell.device_pointer()), cell_(std::move(cell)) {}

    DeviceBuffer<T> cell_;
  };
}  // namespace sluice
