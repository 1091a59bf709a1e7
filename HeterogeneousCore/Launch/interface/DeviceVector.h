#pragma once

#include <span>

#include "HeterogeneousCore/Launch/interface/ByteBuffer.h"

namespace sluice {
  /// Uninitialised elements in device memory, which can grow. It is a span for launches, and is owned like a
  /// `ByteBuffer`.
  template <class T>
  class DeviceVector : public DeviceSpan<T> {
    static_assert(std::is_trivially_copyable_v<T>, "a vector's elements must be trivially copyable");

   public:
    DeviceVector(std::int64_t size, Queue& queue) : bytes_(bytes_for(size), queue) { update(); }
    /// A copy, in the order of the queue.
    DeviceVector(DeviceVector const& other, Queue& queue) : bytes_(other.bytes_, queue) { update(); }

    DeviceVector(DeviceVector&& other) noexcept
        : DeviceSpan<T>(std::exchange(other.span(), {})), bytes_(std::move(other.bytes_)) {}

    DeviceVector& operator=(DeviceVector&& other) noexcept {
      span() = std::exchange(other.span(), {});
      bytes_ = std::move(other.bytes_);
      return *this;
    }

    Index size() const { return this->capacity(); }
    /// How far it can grow in place. As for any span, `capacity` is what launches may reach, which is its size.
    Index reserved() const { return static_cast<Index>(bytes_.capacity() / sizeof(T)); }

    /// These keep the elements, as those of `ByteBuffer` do.
    void resize(std::int64_t size, Queue& queue) {
      bytes_.resize(bytes_for(size), queue);
      update();
    }

    void reserve(std::int64_t size, Queue& queue) {
      bytes_.reserve(bytes_for(size), queue);
      update();
    }

    void shrink_to_fit(Queue& queue) {
      bytes_.shrink_to_fit(queue);
      update();
    }

    /// Waits for the queue.
    T element(Index i, Queue& queue) const { return queue.read(this->subspan(i, 1)).front(); }

    /// `value` may go as soon as the call returns.
    void set_element(Index i, T const& value, Queue& queue) { queue.upload(this->subspan(i, 1), std::span(&value, 1)); }

   private:
    static std::size_t bytes_for(std::int64_t size) { return checked_size(size) * sizeof(T); }
    DeviceSpan<T>& span() { return *this; }
    void update() { span() = bytes_.template as<T>(); }

    ByteBuffer bytes_;
  };
}  // namespace sluice
