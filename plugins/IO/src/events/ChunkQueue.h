#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "HeterogeneousCore/Framework/interface/ChunkSource.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "plugins/IO/src/columnar/ColumnarFile.h"

namespace sluice::io {
  inline std::string chunk_name(std::size_t place) { return fmt::format("chunk {}", place); }

  /// Tables in memory, on their way from the thread that feeds them to a reader. Each is one input.
  class ChunkQueue : public std::enable_shared_from_this<ChunkQueue> {
   public:
    struct Chunk {
      std::size_t place;
      std::shared_ptr<ColumnarFile> table;
      ChunkSource::Repeated repeated;
      /// The chunk has been read when the last copy of this is gone.
      std::shared_ptr<void> unread = nullptr;
    };

    explicit ChunkQueue(std::function<void()> on_room) : on_room_(std::move(on_room)) {}

    // For the feeder:

    std::size_t fed() const { return fed_; }
    /// After one that `may_change`, there is no room until that has been read.
    void push(std::shared_ptr<ColumnarFile> table, bool may_change, ChunkSource::Repeated repeated);
    void close();
    bool has_room() const;

    // For the reader:

    /// The next, which stays; or null.
    std::shared_ptr<ColumnarFile> peek() const;
    /// Nothing while none waits.
    std::optional<Chunk> pop();
    bool has_ended() const;
    /// Whether there is a chunk or the end by `deadline`.
    bool wait(Deadline deadline) const;

   private:
    void note_read();

    std::function<void()> on_room_;
    mutable std::mutex mutex_;
    mutable std::condition_variable fed_or_closed_;
    std::deque<Chunk> waiting_;
    std::size_t fed_ = 0;
    std::size_t unread_ = 0;
    std::size_t most_unread_ = 1;
    bool is_closed_ = false;
  };
}  // namespace sluice::io
