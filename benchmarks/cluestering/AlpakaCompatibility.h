#pragma once

// CLUEstering is written for alpaka 2, and PyPI has only an earlier one (see requirements/alpaka.txt).
// This header adds the few names that it lacks, for the CPU back ends, spelt as alpaka 2 spells them.

#include <algorithm>
#include <alpaka/alpaka.hpp>
#include <cstddef>
#include <ranges>

// NOLINTBEGIN(readability-identifier-naming)
namespace alpaka {
  namespace concepts {
    template <typename T>
    concept Acc = isAccelerator<T>;
  }

  struct PlatformCpu : concepts::Implements<ConceptPltf, PlatformCpu> {};

  template <>
  struct trait::DevType<PlatformCpu> {
    using type = DevCpu;
  };

  template <typename Device>
  using Platform = PlatformCpu;

  inline DevCpu getDevByIdx(PlatformCpu /*platform*/, std::size_t index) { return getDevByIdx<PltfCpu>(index); }

  inline auto getDevs(PlatformCpu /*platform*/) { return getDevs<PltfCpu>(); }

  template <typename Element, typename Index, typename Extent>
  auto allocMappedBuf(DevCpu const& host, PlatformCpu /*platform*/, Extent const& extent) {
    return allocBuf<Element, Index>(host, extent);
  }

  template <typename Buffer>
  auto getExtents(Buffer const& buffer) {
    return getExtentVec(buffer);
  }

  // The indices that the calling thread handles. CLUEstering's grids cover their whole range, so no stride is needed.
  template <std::size_t Dimension, typename Accelerator>
  auto uniformElementsAlong(Accelerator const& accelerator, Idx<Accelerator> extent) {
    auto const per_thread = getWorkDiv<Thread, Elems>(accelerator)[Dimension];
    auto const first = getIdx<Grid, Threads>(accelerator)[Dimension] * per_thread;
    return std::views::iota(std::min(first, extent), std::min(first + per_thread, extent));
  }

  template <std::size_t Dimension, typename Accelerator>
  auto uniformElementsAlong(Accelerator const& accelerator) {
    return uniformElementsAlong<Dimension>(accelerator, getWorkDiv<Grid, Elems>(accelerator)[Dimension]);
  }

  template <typename Accelerator>
  auto uniformElements(Accelerator const& accelerator, Idx<Accelerator> extent) {
    return uniformElementsAlong<0>(accelerator, extent);
  }
}  // namespace alpaka
// NOLINTEND(readability-identifier-naming)
