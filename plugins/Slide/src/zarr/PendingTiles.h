#pragma once

#include <array>
#include <cstring>
#include <exception>
#include <mutex>
#include <set>
#include <string>

#include "DataFormats/Image/interface/Tile.h"
#include "HeterogeneousCore/Utilities/interface/Assert.h"
#include "plugins/Slide/src/zarr/ZarrArray.h"

namespace sluice::slide {
  /// The tiles whose chunks are in the store, but whose events may yet fail and be skipped.
  ///
  /// Chunks are written in parallel, without waiting for their turn. Only a tile's place goes through the writer's
  /// bytes.
  class PendingTiles {
   public:
    /// Calls `write_chunks`. If that fails the fault is not the event's, so it is kept for `commit`, which ends the
    /// job.
    template <class Write>
    void write(TilePlace const& place, std::string& bytes, Write write_chunks) {
      Key const key{place.time, place.plane, place.row, place.column};
      bytes.append(reinterpret_cast<char const*>(key.data()), sizeof key);
      std::exception_ptr failure;
      try {
        write_chunks();
      } catch (...) {
        failure = std::current_exception();
      }
      std::scoped_lock const lock(mutex_);
      pending_.insert(key);
      if (!failure_) failure_ = failure;
    }

    void commit(std::string_view bytes) {
      SLUICE_ASSERT(bytes.size() % sizeof(Key) == 0);
      std::scoped_lock const lock(mutex_);
      if (failure_) std::rethrow_exception(failure_);
      for (Key key{}; !bytes.empty(); bytes.remove_prefix(sizeof key)) {
        std::memcpy(key.data(), bytes.data(), sizeof key);
        has_committed_ |= pending_.erase(key) > 0;
      }
    }

    bool has_committed() const { return has_committed_; }

    /// After the last event: removes the chunks of those that were skipped.
    void take_back(ZarrArray const& array, Index groups) const {
      for (auto const& [time, plane, row, column] : pending_) {
        for (Index group = 0; group < groups; ++group) {
          array.remove({static_cast<Index>(time), static_cast<Index>(plane), group, row, column});
        }
      }
    }

   private:
    using Key = std::array<std::int64_t, 4>;

    std::mutex mutex_;
    std::set<Key> pending_;
    std::exception_ptr failure_;
    bool has_committed_ = false;
  };
}  // namespace sluice::slide
