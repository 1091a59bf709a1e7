#include "HeterogeneousCore/Launch/interface/Arena.h"

#include <algorithm>
#include <bit>

#include "HeterogeneousCore/Launch/interface/Recorder.h"

namespace sluice::detail {
  namespace {
    constexpr std::size_t smallest_slab = 4096;
    // One huge event at the head of a batch says little about the rest.
    constexpr std::size_t largest_guess = std::size_t{16} << 20;

    /// Few sizes make slabs interchangeable, but above some size the waste matters more.
    std::size_t slab_size(std::size_t bytes) {
      return bytes <= largest_guess ? std::bit_ceil(std::max(bytes, smallest_slab))
                                    : (bytes + smallest_slab - 1) & ~(smallest_slab - 1);
    }
  }  // namespace

  std::size_t Arena::used_bytes() const {
    return slabs_.empty() ? 0 : used_in_full_slabs_ + (next_ - reinterpret_cast<std::uintptr_t>(slabs_.back().data));
  }

  void* Arena::take_from_new_slab(std::size_t bytes) {
    std::size_t const used = used_bytes();
    std::size_t guess = used_last_time_;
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
    // With room for the alignment that joining the slabs may add.
    used_last_time_ = used_bytes() + (slabs_.size() - 1) * alignof(std::max_align_t);
    for (auto const& slab : slabs_) recorder_->memory(kind_).deallocate(slab.data, slab.bytes, recorder_->stream());
    slabs_.clear();
    next_ = end_ = used_in_full_slabs_ = 0;
  }
}  // namespace sluice::detail
