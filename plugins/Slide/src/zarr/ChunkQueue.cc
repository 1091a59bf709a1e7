#include "plugins/Slide/src/zarr/ChunkQueue.h"

#include <algorithm>

#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::slide {
  void ChunkQueue::push(std::string& records, ChunkWriter& writer) {
    std::scoped_lock const lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    auto const taken = std::make_shared<std::string>(std::exchange(records, {}));
    if (!spare_.empty()) {
      records = std::move(spare_.back());
      records.clear();
      spare_.pop_back();
    }
    for (std::string_view rest = *taken; !rest.empty(); has_had_any_ = true) {
      Header header{};
      std::memcpy(header.data(), rest.data(), sizeof header);
      auto const [time, plane, group, row, column, size] = header;
      PieceId const chunk{static_cast<Index>(time), static_cast<Index>(plane), static_cast<Index>(group), row, column};
      waiting_.push_back({writer.reserve(chunk, size), rest.substr(sizeof header, size), taken});
      waiting_bytes_ += size;
      rest.remove_prefix(sizeof header + size);
    }
  }

  void ChunkQueue::drain() noexcept {
    std::unique_lock lock(mutex_);
    while (!failure_) {
      try {
        // The kernel lets one thread at a time write to a file. The one that does will find the file's other chunks.
        auto found = std::ranges::find_if(
            waiting_, [&](Waiting const& chunk) { return !busy_.contains(chunk.spot.file.native()); });
        if (found == waiting_.end() && waiting_bytes_ > most_waiting_bytes) found = waiting_.begin();
        if (found == waiting_.end()) return;
        auto const next = std::move(*found);
        waiting_.erase(found);
        waiting_bytes_ -= next.bytes.size();
        auto const turn = busy_.insert(next.spot.file);
        lock.unlock();
        ChunkWriter::write(next.spot, next.bytes);
        lock.lock();
        busy_.erase(turn);
        if (next.records.use_count() == 1) spare_.push_back(std::move(*next.records));
      } catch (...) {
        if (!lock) lock.lock();
        failure_ = std::current_exception();
      }
    }
  }

  bool ChunkQueue::finish() {
    parallel_for_each(thread_count(), [&](std::size_t) { drain(); });
    std::scoped_lock const lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    spare_.clear();
    return has_had_any_;
  }
}  // namespace sluice::slide
