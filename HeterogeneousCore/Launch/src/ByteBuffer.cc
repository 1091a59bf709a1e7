#include "HeterogeneousCore/Launch/interface/ByteBuffer.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  ByteBuffer::ByteBuffer(std::size_t bytes, Queue& queue)
      : block_(nullptr, {queue.memory(), queue.stream(), bytes}), size_(bytes) {
    block_.reset(queue.memory()->allocate(bytes, queue.stream()));
  }

  ByteBuffer::ByteBuffer(ByteBuffer const& other, Queue& queue) : ByteBuffer(other.size_, queue) {
    queue.recorder().copy(block_.get(), other.block_.get(), size_);
  }

  ByteBuffer::ByteBuffer(ByteBuffer&& other) noexcept
      : block_(std::move(other.block_)), size_(std::exchange(other.size_, 0)) {}

  ByteBuffer& ByteBuffer::operator=(ByteBuffer&& other) noexcept {
    block_ = std::move(other.block_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  void ByteBuffer::resize(std::size_t bytes, Queue& queue) {
    reserve(bytes, queue);
    size_ = bytes;
  }

  void ByteBuffer::reserve(std::size_t bytes, Queue& queue) {
    if (bytes > capacity()) move_to_block(bytes, queue);
  }

  void ByteBuffer::shrink_to_fit(Queue& queue) {
    if (size_ < capacity()) move_to_block(size_, queue);
  }

  void ByteBuffer::move_to_block(std::size_t bytes, Queue& queue) {
    auto const& owner = block_.get_deleter().stream;
    bool const changes_owner = block_ && owner != queue.stream();
    if (changes_owner && queue.recorder().in_batch()) {
      throw Error("inside `batch`, only the queue that owns a buffer can move it to a new block");
    }
    ByteBuffer moved(bytes, queue);
    queue.recorder().copy(moved.block_.get(), block_.get(), size_);
    // The old block is freed on its own stream, which must not overtake this copy.
    if (changes_owner) owner.wait_for(queue.record());
    block_ = std::move(moved.block_);
  }
}  // namespace sluice
