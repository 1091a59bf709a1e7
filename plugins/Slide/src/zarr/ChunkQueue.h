#pragma once

#include <cstring>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <set>

#include "plugins/Slide/src/zarr/ChunkWriter.h"

namespace sluice::slide {
  /// The chunks of the events that have succeeded, on their way to the store.
  ///
  /// The ordered step of a writer only gives each its spot. The threads that format later events write them, so that
  /// writing is parallel, and yet an event that is skipped leaves no trace.
  class ChunkQueue {
   public:
    /// Appends a record of the chunk to an event's bytes. `encode(bytes)` appends the chunk itself.
    template <class Encode>
    static void add_record(std::string& bytes, PieceId const& chunk, Encode encode) {
      auto const start = bytes.size();
      bytes.resize(start + sizeof(Header));
      encode(bytes);
      Header const header{chunk.time, chunk.plane,  chunk.group,
                          chunk.row,  chunk.column, static_cast<std::int64_t>(bytes.size() - start - sizeof(Header))};
      std::memcpy(&bytes[start], header.data(), sizeof header);
    }

    /// Takes whole records, and leaves an empty string. Runs on one thread at a time. Throws if a write has failed.
    void push(std::string& records, ChunkWriter& writer);

    /// Writes what is waiting. A failure is not that of the caller's event, so it is kept for `push` and `finish`.
    void drain() noexcept;

    /// After the last event. Returns whether there was any chunk.
    bool finish();

   private:
    static constexpr std::size_t most_waiting_bytes = std::size_t{32} << 20;

    using Header = std::array<std::int64_t, 6>;

    struct Waiting {
      ChunkWriter::Spot spot;
      std::string_view bytes;
      std::shared_ptr<std::string> records;
    };

    std::mutex mutex_;
    std::deque<Waiting> waiting_;
    std::size_t waiting_bytes_ = 0;
    std::multiset<std::string> busy_;  ///< The files that are being written.
    std::vector<std::string> spare_;   ///< Their memory is handed back, since fresh pages cost more than the copy.
    std::exception_ptr failure_;
    bool has_had_any_ = false;
  };
}  // namespace sluice::slide
