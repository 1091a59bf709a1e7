// The sizes on the device that a module has passed to its kernels, and whose overflow nothing has reported so far.

#include "HeterogeneousCore/Launch/interface/detail/Arena.h"
#include "HeterogeneousCore/Launch/interface/detail/Recorder.h"

namespace sluice::detail {
  void Recorder::check_size_later(Extent size, Extent launched) {
    auto const count = count_of(size);
    if (overflow_shows_in(size, launched) || !scratch_) return;
    if (!scratch_->holds(count.batch() ? count.batch()->on_host.base : count.pointer)) return;
    Index const place = blamed_event() + 1;
    if (std::ssize(open_sizes_) <= place) open_sizes_.resize(place + 1);
    auto& open = open_sizes_[place];
    // A count that is used again has its latest capacity.
    close_size(size);
    open.push_back(size);
    ++open_size_count_;
  }

  void Recorder::close_size(Extent size) {
    Index const place = blamed_event() + 1;
    if (std::ssize(open_sizes_) <= place) return;
    open_size_count_ -=
        std::erase_if(open_sizes_[place], [&](Extent open) { return count_of(open) == count_of(size); });
  }

  void Recorder::check_open_sizes() {
    Index const place = blamed_event() + 1;
    while (place < std::ssize(open_sizes_) && !open_sizes_[place].empty()) {
      auto const size = open_sizes_[place].back();
      close_size(size);
      check_size(size);
    }
  }

  void Recorder::forget_open_sizes() noexcept {
    if (std::exchange(open_size_count_, 0) == 0) return;
    for (auto& open : open_sizes_) open.clear();
  }
}  // namespace sluice::detail
