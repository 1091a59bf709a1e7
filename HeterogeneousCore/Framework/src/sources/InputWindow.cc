#include "HeterogeneousCore/Framework/src/sources/InputWindow.h"

#include <algorithm>

namespace sluice::detail {
  namespace {
    /// Small enough to be still in the cache when it is unpacked.
    constexpr std::size_t chunk_bytes = std::size_t{256} << 10;
    /// A piece this long gets a chunk of its own, with just a glimpse of the next, so that little is left to copy.
    constexpr std::size_t long_piece_bytes = chunk_bytes / 8;
    constexpr std::size_t glimpse_bytes = 1024;
  }  // namespace

  bool InputWindow::extend(std::optional<std::size_t> wanted, Deadline deadline) {
    make_room(wanted);
    if (!read(deadline)) return false;
    if (!wanted && bytes().size() > chunk_bytes) {
      // A search for the end starts over at each call, so it should not get a long piece in a pipe's small portions.
      auto const soon = std::chrono::steady_clock::now() + pipe_patience;
      for (bool flows = true; flows && !ended_ && end_ < capacity_;) {
        flows = read(soon) && std::chrono::steady_clock::now() < soon;
      }
    }
    return true;
  }

  void InputWindow::make_room(std::optional<std::size_t> wanted) {
    auto const held = bytes();
    if (begin_ + wanted.value_or(held.size() + 1) <= capacity_) return;
    auto const capacity =
        wanted && *wanted >= long_piece_bytes ? *wanted + glimpse_bytes : std::max(chunk_bytes, 2 * held.size());
    Chunk fresh(new std::byte[capacity]);
    std::ranges::copy(held, fresh.get());
    chunk_ = std::move(fresh);
    capacity_ = capacity;
    begin_ = 0;
    end_ = held.size();
  }

  bool InputWindow::read(Deadline deadline) {
    do {
      if (auto const count = file_.read({reinterpret_cast<char*>(chunk_.get() + end_), capacity_ - end_})) {
        end_ += *count;
        ended_ = *count == 0;
        return true;
      }
    } while (file_.wait(deadline));
    return false;
  }
}  // namespace sluice::detail
