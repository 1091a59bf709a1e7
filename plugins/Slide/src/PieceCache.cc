#include "plugins/Slide/src/PieceCache.h"

namespace sluice::slide {
  std::shared_ptr<PieceCache::Slot> PieceCache::use(PieceId const& piece) {
    std::scoped_lock const lock(mutex_);
    if (auto const found = places_.find(piece); found != places_.end()) {
      slots_.splice(slots_.begin(), slots_, found->second);
      return slots_.front();
    }
    if (slots_.size() >= most_pieces_) {
      places_.erase(slots_.back()->piece);
      slots_.pop_back();
    }
    slots_.emplace_front(std::make_shared<Slot>())->piece = piece;
    places_.emplace(piece, slots_.begin());
    return slots_.front();
  }

  std::shared_ptr<std::byte const[]> PieceCache::get(PieceId const& piece) {
    auto const slot = use(piece);
    std::scoped_lock const lock(slot->decoding);
    if (!slot->bytes) {
      auto const size = image_.form().piece_bytes();
      auto bytes = std::make_unique_for_overwrite<std::byte[]>(size);
      image_.decode(piece, {bytes.get(), size});
      slot->bytes = std::move(bytes);
    }
    return slot->bytes;
  }
}  // namespace sluice::slide
