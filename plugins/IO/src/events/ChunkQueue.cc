#include "plugins/IO/src/events/ChunkQueue.h"

#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

namespace sluice::io {
  void ChunkQueue::push(std::shared_ptr<ColumnarFile> table, bool may_change, ChunkSource::Repeated repeated) {
    constexpr std::size_t most_read_ahead = 4;
    std::scoped_lock const lock(mutex_);
    waiting_.push_back({fed_++, std::move(table), std::move(repeated)});
    ++unread_;
    most_unread_ = may_change ? 1 : most_read_ahead;
    fed_or_closed_.notify_all();
  }

  void ChunkQueue::close() {
    std::scoped_lock const lock(mutex_);
    is_closed_ = true;
    fed_or_closed_.notify_all();
  }

  bool ChunkQueue::has_room() const {
    std::scoped_lock const lock(mutex_);
    return unread_ < most_unread_;
  }

  std::shared_ptr<ColumnarFile> ChunkQueue::peek() const {
    std::scoped_lock const lock(mutex_);
    return waiting_.empty() ? nullptr : waiting_.front().table;
  }

  std::optional<ChunkQueue::Chunk> ChunkQueue::pop() {
    std::unique_lock lock(mutex_);
    if (waiting_.empty()) return std::nullopt;
    auto chunk = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    chunk.unread = std::shared_ptr<void>(nullptr, [queue = shared_from_this()](void*) { queue->note_read(); });
    return chunk;
  }

  bool ChunkQueue::has_ended() const {
    std::scoped_lock const lock(mutex_);
    return is_closed_ && waiting_.empty();
  }

  bool ChunkQueue::wait(Deadline deadline) const {
    constexpr std::chrono::milliseconds between_looks_for_an_interrupt(10);
    std::unique_lock lock(mutex_);
    for (auto now = Deadline::clock::now(); !interrupted() && now < deadline; now = Deadline::clock::now()) {
      auto const until = std::min(deadline, now + between_looks_for_an_interrupt);
      if (fed_or_closed_.wait_until(lock, until, [&] { return is_closed_ || !waiting_.empty(); })) return true;
    }
    return false;
  }

  void ChunkQueue::note_read() {
    {
      std::scoped_lock const lock(mutex_);
      --unread_;
    }
    on_room_();
  }
}  // namespace sluice::io
