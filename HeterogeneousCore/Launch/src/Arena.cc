#include "HeterogeneousCore/Launch/interface/Arena.h"

#include <algorithm>
#include <bit>

#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Launch/interface/Recorder.h"

namespace sluice::detail {
  namespace {
    constexpr std::size_t smallest_slab = 4096;
    // One huge event at the head of a batch says little about the rest.
    constexpr std::size_t largest_guess = std::size_t{16} << 20;

    /// Few sizes make slabs interchangeable and seldom outgrown, but for large ones the waste matters more.
    std::size_t slab_size(std::size_t bytes) {
      if (bytes <= largest_guess) return std::bit_ceil(std::max(bytes, smallest_slab));
      std::size_t const step = std::bit_floor(bytes) / 4;
      return divide_up(bytes, step) * step;
    }
  }  // namespace

  std::size_t Arena::used_bytes() const {
    return slabs_.empty() ? 0 : used_in_full_slabs_ + (next_ - reinterpret_cast<std::uintptr_t>(slabs_.back().data));
  }

  void* Arena::take_from_new_slab(std::size_t bytes) {
    std::size_t const used = used_bytes();
    std::size_t guess = usual_slab_bytes_;
    if (used > 0 || guess == 0) {
      auto const progress = recorder_->progress();
      guess = std::min((used + bytes) / (progress.event + 1), largest_guess) * (progress.events - progress.event);
      guess = std::min(std::max(guess, used), largest_guess);
    }
    slabs_.reserve(slabs_.size() + 1);
    auto const slab = recorder_->memory(kind_).acquire(slab_size(std::max(bytes, guess)), recorder_->stream());
    slabs_.push_back(slab);
    used_in_full_slabs_ = used;
    next_ = reinterpret_cast<std::uintptr_t>(slab.data) + bytes;
    end_ = reinterpret_cast<std::uintptr_t>(slab.data) + slab.bytes;
    return slab.data;
  }

  void Arena::release() noexcept {
    if (slabs_.empty()) return;
    if (slabs_.size() > 1 || used_bytes() > usual_slab_bytes_) {
      if (slabs_.size() > 1 || usual_slab_bytes_ > 0) recorder_->memory(kind_).note_outgrown();
      // With room for the alignment that joining the slabs may add.
      usual_slab_bytes_ =
          std::max(usual_slab_bytes_, slab_size(used_bytes() + (slabs_.size() - 1) * alignof(std::max_align_t)));
    }
    for (auto const& slab : slabs_) recorder_->memory(kind_).deallocate(slab.data, slab.bytes, recorder_->stream());
    slabs_.clear();
    next_ = end_ = used_in_full_slabs_ = 0;
  }
}  // namespace sluice::detail
