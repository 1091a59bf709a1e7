#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "plugins/Slide/src/StoredImage.h"

namespace sluice::slide {
  /// Keeps the latest decoded pieces, since strips, and tiles under a halo, are wanted by several events.
  class PieceCache {
   public:
    PieceCache(StoredImage const& image, std::size_t most_pieces) : image_(image), most_pieces_(most_pieces) {}

    /// Of the threads that want the same piece, one decodes it.
    std::shared_ptr<std::byte const[]> get(PieceId const& piece);

   private:
    struct Slot {
      PieceId piece{};
      std::mutex decoding;
      std::shared_ptr<std::byte[]> bytes;
    };
    using Slots = std::list<std::shared_ptr<Slot>>;

    std::shared_ptr<Slot> use(PieceId const& piece);

    StoredImage const& image_;
    std::size_t most_pieces_;
    std::mutex mutex_;
    Slots slots_;  ///< The latest used comes first.
    std::map<PieceId, Slots::iterator> places_;
  };
}  // namespace sluice::slide
