#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "HeterogeneousCore/Device/interface/Emulated.h"
#include "HeterogeneousCore/Device/interface/KernelInfo.h"
#include "HeterogeneousCore/Kernel/interface/Strip.h"
#include "HeterogeneousCore/Memory/interface/Span.h"

// Turns a kernel function into the row type and the entry points that the back ends run.

namespace sluice::detail {
#ifdef __CUDACC__
  constexpr bool compiled_by_nvcc = true;
#else
  constexpr bool compiled_by_nvcc = false;
#endif

  /// Set, in each shared library by itself, if it launches a kernel from a file that nvcc did not compile.
  inline bool library_lacks_device_code = false;

  template <auto Kernel>
  inline bool const noted_as_host_only = (library_lacks_device_code = true);

  template <std::size_t Place, class T>
  struct Slot {
    T value;
  };

  template <class Places, class... Parameters>
  struct Row;

  /// A trivially copyable tuple, which `std::tuple` is not.
  template <std::size_t... Places, class... Parameters>
  struct Row<std::index_sequence<Places...>, Parameters...> {
    static_assert((std::is_trivially_copyable_v<Parameters> && ...),
                  "a kernel's parameters must be trivially copyable: pass views and plain values");
    static_assert(((alignof(Parameters) <= alignof(std::max_align_t)) && ...), "a kernel's parameter is over-aligned");

    struct Arguments : Slot<Places, Parameters>... {};

    Extent extent;
    Arguments arguments;

    template <class... Given>
    static Row pack(Extent extent, Given const&... given) {
      static_assert(sizeof...(Given) == sizeof...(Parameters),
                    "launch takes the size, and then one argument for each kernel parameter after the first");
      return {extent, {{convert<Parameters>(given)}...}};
    }

    template <auto Kernel, class First>
    SLUICE_KERNEL void call(First& first) const {
      Kernel(first, static_cast<Slot<Places, Parameters> const&>(arguments).value...);
    }

   private:
    template <class Parameter, class Given>
    static Parameter convert(Given const& given) {
      if constexpr (std::is_base_of_v<Handle, Given>) {
        return given.template as_argument<Parameter>();
      } else {
        return given;
      }
    }
  };

  template <class Function>
  struct Signature;

  template <class First, class... Parameters>
  struct Signature<void (*)(First, Parameters...)> {
    using Subject = std::remove_cvref_t<First>;
    using Packed = Row<std::index_sequence_for<Parameters...>, std::remove_cvref_t<Parameters>...>;
  };

  template <class First, class... Parameters>
  struct Signature<void (*)(First, Parameters...) noexcept> : Signature<void (*)(First, Parameters...)> {};

  template <auto Kernel>
  using RowOf = typename Signature<decltype(Kernel)>::Packed;

  template <class Subject>
  struct TeamTraits : std::false_type {};

  template <class Memory>
  struct TeamTraits<Team<Memory>> : std::true_type {
    static_assert(std::is_trivial_v<Memory>, "a team's shared memory cannot have a constructor or default values");
    static_assert(sizeof(Memory) <= std::size_t{47} * 1024, "a team has at most 47 KiB of shared memory");
    using Shared = Memory;
  };

  template <auto Kernel>
  using TeamOf = TeamTraits<typename Signature<decltype(Kernel)>::Subject>;

  template <auto Kernel, class Subject>
  inline constexpr bool takes = std::is_same_v<typename Signature<decltype(Kernel)>::Subject, Subject>;

  template <auto Kernel>
  inline constexpr std::uint32_t items_per_block = TeamOf<Kernel>::value ? 1 : block_threads;

  template <auto Kernel>
  void host_entry(void const* packed, Index begin, Index end, std::uint64_t* shuffle) {
    // A local copy, which the kernel's stores cannot alias, lets the compiler vectorise the loop.
    auto const row = *static_cast<RowOf<Kernel> const*>(packed);
    for (Index i = begin; i < end; ++i) {
      if constexpr (TeamOf<Kernel>::value) {
        typename TeamOf<Kernel>::Shared shared;
        if (shuffle) write_poison(&shared, sizeof shared);
        Team team(i, shared, shuffle);
        row.template call<Kernel>(team);
      } else if constexpr (takes<Kernel, Strip>) {
        // Two calls, so that the compiler sees that nearly all strips are full.
        for (; end - i > Strip::width; i += Strip::width) {
          Strip full(i, Strip::width);
          row.template call<Kernel>(full);
        }
        Strip rest(i, end - i);
        return row.template call<Kernel>(rest);
      } else {
        Index element = i;
        row.template call<Kernel>(element);
      }
    }
  }

  /// The same loop for CPUs with AVX2, which has no fused multiply-add, and so gives the same bits.
  template <auto Kernel>
#ifdef __x86_64__
  __attribute__((target("avx2"), flatten))
#endif
  void
  vector_entry(void const* packed, Index begin, Index end) {
    host_entry<Kernel>(packed, begin, end, nullptr);
  }

#ifdef __CUDACC__
  template <auto Kernel>
  __global__ void __launch_bounds__(block_threads)
      device_entry(Grid const grid, __grid_constant__ RowOf<Kernel> const only_row) {
    auto const share = share_of(grid, blockIdx.x);
    auto const row = *(grid.rows ? reinterpret_cast<RowOf<Kernel> const*>(grid.rows) + share.row : &only_row);
    auto const size = static_cast<unsigned>(launch_size(row.extent, grid, share));
    if constexpr (TeamOf<Kernel>::value) {
      __shared__ typename TeamOf<Kernel>::Shared shared;
      for (unsigned i = share.block; i < size; i += share.blocks) {
        Team team(static_cast<Index>(i), shared, nullptr);
        row.template call<Kernel>(team);
      }
    } else {
      for (unsigned i = share.block * block_threads + threadIdx.x; i < size; i += share.blocks * block_threads) {
        auto element = static_cast<Index>(i);
        if constexpr (takes<Kernel, Strip>) {
          Strip strip(element, 1);
          row.template call<Kernel>(strip);
        } else {
          row.template call<Kernel>(element);
        }
      }
    }
  }

  template <auto Kernel>
  void const* cuda_entry() {
    return reinterpret_cast<void const*>(&device_entry<Kernel>);
  }
#endif

  template <auto Kernel>
  char const* signature_of() {
    return __PRETTY_FUNCTION__;
  }

  /// `WithDeviceCode` keeps apart the two forms of a kernel that both a .cu and a .cc file launch.
  template <auto Kernel, bool WithDeviceCode>
  KernelInfo const& kernel_info() {
#ifdef __CUDACC__
    constexpr auto on_cuda = &cuda_entry<Kernel>;
#else
    static_cast<void>(noted_as_host_only<Kernel>);
    constexpr auto on_cuda = nullptr;
#endif
    static constexpr KernelInfo info{&signature_of<Kernel>, sizeof(RowOf<Kernel>), items_per_block<Kernel>,
                                     &host_entry<Kernel>,   &vector_entry<Kernel>, on_cuda};
    return info;
  }
}  // namespace sluice::detail
