#include "HeterogeneousCore/Launch/interface/detail/Arena.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Launch/interface/detail/Recorder.h"
#include "HeterogeneousCore/Utilities/interface/Assert.h"

namespace sluice::detail {
  namespace {
    constexpr std::size_t smallest_slab = 4096;
    // One huge event at the head of a batch says little about the rest.
    constexpr std::size_t largest_guess = std::size_t{16} << 20;
    // Each slab costs a copy per batch, but replacing them with one costs an allocation, which for pinned memory is
    // slow.
    constexpr std::size_t most_slabs_kept = 3;

    /// Four sizes to each power of two, as in the caches.
    std::size_t slab_size(std::size_t bytes) {
      std::size_t const step = std::max(smallest_slab, std::bit_floor(bytes) / 4);
      return divide_up(bytes, step) * step;
    }
  }  // namespace

  std::size_t Arena::guess_slab_bytes(std::size_t bytes) const {
    auto const used = used_bytes();
    // What is taken for a whole batch is followed by more only if the same module takes more.
    if (!recorder_->is_in_event()) return slab_size(std::max(bytes + bytes / 16, std::min(used / 2, largest_guess)));
    auto const progress = recorder_->progress();
    auto const per_event = std::min((used + bytes) / (progress.event + 1), largest_guess);
    auto const rest = per_event * (progress.end - progress.event);
    return slab_size(std::max(bytes, std::min(std::max(rest + rest / 8, used / 4), largest_guess)));
  }

  void* Arena::take_from_new_slab(std::size_t bytes) {
    std::size_t const place = slabs_.size();
    if (place == usual_sizes_.size()) {
      usual_sizes_.push_back(guess_slab_bytes(bytes));
    } else if (usual_sizes_[place] < bytes) {
      recorder_->memory(kind_).note_outgrown(std::exchange(usual_sizes_[place], guess_slab_bytes(bytes)));
    }
    slabs_.reserve(usual_sizes_.size());
    auto const slab = recorder_->memory(kind_).acquire(usual_sizes_[place], recorder_->stream());
    SLUICE_ASSERT(slab.bytes >= bytes);
    slabs_.push_back(slab);
    slab_bytes_ += slab.bytes;
    next_ = reinterpret_cast<std::uintptr_t>(slab.data) + bytes;
    end_ = reinterpret_cast<std::uintptr_t>(slab.data) + slab.bytes;
    return slab.data;
  }

  bool Arena::holds(void const* address) const {
    return std::ranges::any_of(slabs_, [&](Slab const& slab) {
      return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(slab.data) < slab.bytes;
    });
  }

  std::shared_ptr<void> Arena::lend(void const* address) {
    if (!holds(address)) return nullptr;
    if (!loan_) {
      recorder_->memory(kind_).open_desk(recorder_->stream());
      loan_ = std::make_shared<Loan>();
    }
    return loan_;
  }

  void Arena::release() noexcept {
    if (slabs_.empty()) return;
    if (usual_sizes_.size() > most_slabs_kept) {
      usual_sizes_.front() = slab_size(std::accumulate(usual_sizes_.begin(), usual_sizes_.end(), std::size_t{0}));
      usual_sizes_.erase(usual_sizes_.begin() + 1, usual_sizes_.end());
      recorder_->memory(kind_).note_outgrown(usual_sizes_.front());
    }
    if (loan_) {
      loan_->desk = recorder_->memory(kind_).hand_over(slabs_.size());
      std::exchange(loan_, nullptr)->slabs.swap(slabs_);
    }
    for (auto const& slab : slabs_) recorder_->memory(kind_).deallocate(slab.data, slab.bytes, recorder_->stream());
    slabs_.clear();
    next_ = end_ = slab_bytes_ = 0;
  }
}  // namespace sluice::detail
