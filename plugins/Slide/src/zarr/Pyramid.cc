#include "plugins/Slide/src/zarr/Pyramid.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <condition_variable>

#include "DataFormats/Image/interface/Tile.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"
#include "plugins/Slide/src/zarr/ChunkWriter.h"
#include "plugins/Slide/src/zarr/Reducers.h"

namespace sluice::slide {
  namespace {
    /// Lets threads do one step in the order of their numbers.
    class Turns {
     public:
      /// Does nothing once `cancel` was called.
      template <class Step>
      void take(std::int64_t number, Step step) {
        std::unique_lock lock(mutex_);
        moved_on_.wait(lock, [&] { return next_ == number || is_cancelled_; });
        if (is_cancelled_) return;
        step();
        ++next_;
        moved_on_.notify_all();
      }

      void cancel() {
        std::scoped_lock const lock(mutex_);
        is_cancelled_ = true;
        moved_on_.notify_all();
      }

     private:
      std::mutex mutex_;
      std::condition_variable moved_on_;
      std::int64_t next_ = 0;
      bool is_cancelled_ = false;
    };

    /// Neighbours in this order lie in different shards, since threads that write to one file wait for each other.
    std::vector<std::int64_t> columns_in_turn(ZarrLayout const& level) {
      auto const in_shard = level.sharding ? level.sharding->chunks.back() : 1;
      std::vector<std::int64_t> columns;
      for (std::int64_t first = 0; first < in_shard; ++first) {
        for (auto column = first; column < level.stored.pieces.columns(); column += in_shard) columns.push_back(column);
      }
      return columns;
    }

    template <class Reducer>
    void write_with(ZarrArray const& larger, ZarrLayout const& smaller) {
      ChunkWriter writer(smaller);
      Turns turns;
      std::atomic<std::int64_t> next = 0;
      auto const count = smaller.stored.piece_count();
      auto const columns = columns_in_turn(smaller);
      auto const work = [&] {
        Reducer reducer(larger, smaller.stored.pieces);
        std::string bytes;
        for (auto number = next++; number < count; number = next++) {
          if (interrupted()) throw Error("the pyramid was not finished");
          auto chunk = piece_numbered(smaller.stored, number);
          chunk.column = columns[chunk.column];
          bytes.clear();
          if (auto const cells = reducer.make(chunk); !cells.empty()) writer.encode(cells, bytes);
          std::optional<ChunkWriter::Spot> spot;
          auto const reserve = [&] {
            if (!bytes.empty()) spot = writer.reserve(chunk, bytes.size());
          };
          smaller.sharding ? turns.take(number, reserve) : reserve();
          if (spot) ChunkWriter::write(*spot, bytes);
        }
      };
      parallel_for_each(min<std::int64_t>(thread_count(), count), [&](std::size_t) {
        try {
          work();
        } catch (...) {
          next = count;
          turns.cancel();
          throw;
        }
      });
      writer.finish();
    }
  }  // namespace

  std::vector<Tiling> halved_levels(Tiling const& full, bool are_labels) {
    std::vector levels{full};
    for (std::int64_t factor = 2; levels.back().columns() * levels.back().rows() > 1; factor *= 2) {
      auto level = full;
      level.width = divide_up(full.width, factor);
      level.height = divide_up(full.height, factor);
      level.enlarge_pixels(static_cast<double>(factor), static_cast<double>(factor));
      // A mean lies at the centre of its pixels, and a label at the first of them.
      if (are_labels) {
        level.placement.x.origin = full.placement.x.origin;
        level.placement.y.origin = full.placement.y.origin;
        level.placement.is_known = full.placement.is_known;
      }
      levels.push_back(level);
    }
    return levels;
  }

  void write_level(ZarrLayout const& larger, ZarrLayout const& smaller, bool are_labels) {
    ZarrArray const array(larger);
    if (are_labels) return write_with<Sampler>(array, smaller);
    visit_pixel_type(larger.stored.type,
                     [&]<class T>(std::type_identity<T>) { write_with<Halver<T>>(array, smaller); });
  }
}  // namespace sluice::slide
