#pragma once

#include <sycl/sycl.hpp>

#include "HeterogeneousCore/Device/interface/NativeCall.h"
#include "HeterogeneousCore/Kernel/interface/detail/BlockItems.h"

namespace sluice {
  /// The in-order queue beneath a stream of the `sycl` back end. Only a SYCL compiler can read this header.
  struct SyclQueue : sycl::queue {
    using sycl::queue::queue;

    /// For the core: the work-items of that many blocks. On a CPU, a block without teams is one vector.
    sycl::nd_range<1> range_of(std::size_t blocks, bool has_teams) const {
      std::size_t const threads = is_on_cpu && !has_teams ? 16 : detail::block_threads;
      return {blocks * threads, threads};
    }

    bool const is_on_cpu = get_device().is_cpu();
  };
}  // namespace sluice
