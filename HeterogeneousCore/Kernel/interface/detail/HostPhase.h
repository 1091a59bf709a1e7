#pragma once

#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/detail/Shuffle.h"
#include "HeterogeneousCore/Kernel/interface/detail/Watch.h"

namespace sluice::detail {
  /// One phase of a team on the host, where one thread runs all elements.
  class HostPhase {
   public:
    HostPhase(HostPhase const&) = delete;
    HostPhase& operator=(HostPhase const&) = delete;

#ifdef SLUICE_WATCHED
    explicit HostPhase(Index elements) { watch::begin_phase(elements); }
    ~HostPhase() { watch::end_phase(); }

    /// With a frame of its own, so that the watcher can tell the element's variables from those it has captured.
    template <class F, class... Args>
    [[gnu::noipa, gnu::flatten]] auto call(F& f, Index element, Args... args) const {
      watch::enter_element(element, __builtin_frame_address(0));
      if constexpr (std::is_void_v<decltype(f(element, args...))>) {
        f(element, args...);
        watch::leave_element();
      } else {
        auto const result = f(element, args...);
        watch::leave_element();
        // Made now, and not in the caller's frame while the element runs.
        return std::remove_const_t<decltype(result)>(result);
      }
    }
#else
    explicit HostPhase(Index /*elements*/) {}

    SLUICE_DETAIL_CALLS_KERNEL_CODE
    template <class F, class... Args>
    decltype(auto) call(F& f, Index element, Args... args) const {
      return f(element, args...);
    }
#endif
  };

  /// Calls `f(i)` for each `i` below `count`: in order, or with a random state in an order drawn from that.
  template <class F>
  void in_any_order(Index count, std::uint64_t* shuffle, F f) {
    if (shuffle) [[unlikely]] {
      for_each_shuffled(count, *shuffle, [&](std::uint64_t i) { f(static_cast<Index>(i)); });
    } else {
      for (Index i = 0; i < count; ++i) f(i);
    }
  }
}  // namespace sluice::detail
