#pragma once

#include "HeterogeneousCore/Launch/interface/Queue.h"

namespace sluice {
  /// Uninitialised device memory of no type and any size, which can grow.
  ///
  /// It belongs to the queue that gave it its present block, and may be destroyed while that queue's work still uses
  /// it. When another queue moves it to a new block, that one must have waited for the owner, and becomes the owner.
  class SLUICE_API ByteBuffer {
   public:
    ByteBuffer(std::size_t bytes, Queue& queue);
    /// A copy, in the order of the queue.
    ByteBuffer(ByteBuffer const& other, Queue& queue);

    ByteBuffer(ByteBuffer&& other) noexcept;
    ByteBuffer& operator=(ByteBuffer&& other) noexcept;
    ~ByteBuffer() = default;

    std::size_t size() const { return size_; }
    std::size_t capacity() const { return block_ ? block_.get_deleter().bytes : 0; }
    void* device_pointer() const { return block_.get(); }

    /// As many whole elements as it holds. Throws if they are more than a span can have.
    template <class T>
    DeviceSpan<T> as() const {
      return DeviceSpan<T>(static_cast<T*>(block_.get()), checked_size(static_cast<std::int64_t>(size_ / sizeof(T))));
    }

    /// These keep the contents. They take a new block only if the capacity must change, and then just that large.
    void resize(std::size_t bytes, Queue& queue);
    void reserve(std::size_t bytes, Queue& queue);
    void shrink_to_fit(Queue& queue);

   private:
    void move_to_block(std::size_t bytes, Queue& queue);

    std::unique_ptr<void, detail::ReturnToResource> block_;
    std::size_t size_;
  };
}  // namespace sluice
