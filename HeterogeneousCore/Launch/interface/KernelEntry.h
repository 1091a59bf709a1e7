#pragma once

#include "HeterogeneousCore/Device/interface/Emulated.h"
#include "HeterogeneousCore/Device/interface/detail/DeviceEntry.h"
#include "HeterogeneousCore/Launch/interface/WideForm.h"
#include "HeterogeneousCore/Launch/interface/detail/KernelRow.h"

#ifdef __x86_64__
#define SLUICE_DETAIL_VECTORISED [[gnu::target("avx2")]]
#else
#define SLUICE_DETAIL_VECTORISED
#endif

// The watched build of a kernel runs on the host alone.
#if defined(SLUICE_DEVICE_COMPILER) && !defined(SLUICE_WATCHED)
#define SLUICE_DETAIL_DEVICE_ENTRIES
#endif

// Turns a kernel function into the entry points that the back ends run.

namespace sluice {
  /// Specialise it to have nvcc spill registers until this many blocks of a kernel fit on one multiprocessor. It is the
  /// second argument of CUDA's `__launch_bounds__`, and 0 leaves the choice to nvcc. Other compilers ignore it, and no
  /// result depends on it.
  template <auto Kernel>
  inline constexpr int min_blocks_per_multiprocessor = 0;
}  // namespace sluice

namespace sluice::detail {
#ifdef SLUICE_DEVICE_COMPILER
  constexpr bool compiles_device_code = true;
#else
  constexpr bool compiles_device_code = false;
#endif

  /// Set, in each shared library by itself, if it launches a kernel from a file that no device compiler read.
  inline bool library_lacks_device_code = false;

  template <auto Kernel>
  inline bool const noted_as_host_only = (library_lacks_device_code = true);

  template <auto Kernel>
  inline constexpr std::uint32_t items_per_block = TeamOf<Kernel>::value ? 1 : block_threads;

  /// Of one team. `length` is that of its array, if it shares one.
  template <auto Kernel>
  constexpr std::size_t shared_bytes([[maybe_unused]] Index length = 0) {
    if constexpr (shares_array<SubjectOf<Kernel>>) {
      return divide_up<std::size_t>(length * sizeof(typename TeamOf<Kernel>::Cell), 16) * 16;
    } else if constexpr (TeamOf<Kernel>::value) {
      return sizeof(typename TeamOf<Kernel>::Cell);
    } else {
      return 0;
    }
  }

  template <auto Kernel>
  void run_team(RowOf<Kernel> const& row, Index index, std::uint64_t* shuffle, bool checked) {
    using Cell = typename TeamOf<Kernel>::Cell;
    constexpr bool is_array = shares_array<SubjectOf<Kernel>>;
    Index length = 1;
    if constexpr (is_array) length = row.width;
#ifdef SLUICE_WATCHED
    auto* const cells = static_cast<Cell*>(watch::shared_memory(length * sizeof(Cell)));
#else
    Cell cells[is_array ? most_shared_bytes / sizeof(Cell) : 1];
    if (shuffle) write_poison(cells, length * sizeof(Cell));
#endif
    auto team = [&] {
      if constexpr (is_array)
        return SubjectOf<Kernel>(index, {cells, length, checked}, shuffle);
      else
        return SubjectOf<Kernel>(index, cells, shuffle);
    }();
    row.template call<Kernel>(team, checked);
  }

  template <auto Kernel>
  void run_items(RowOf<Kernel> const& row, Index begin, Index end, std::uint64_t* shuffle, bool checked) {
    for (Index i = begin; i < end; ++i) {
      if constexpr (TeamOf<Kernel>::value) {
        run_team<Kernel>(row, i, shuffle, checked);
      } else if constexpr (takes<Kernel, Strip>) {
        // Two calls, so that the compiler sees that nearly all strips are full.
        for (; end - i > Strip::width; i += Strip::width) {
          Strip full(i, Strip::width);
          row.template call<Kernel>(full, checked);
        }
        Strip rest(i, end - i);
        return row.template call<Kernel>(rest, checked);
      } else if constexpr (is_point<SubjectOf<Kernel>>) {
        // Line by line, so that the inner loop divides nothing.
        auto at = row.point(i);
        Index const count = row.width - at.x < end - i ? row.width - at.x : end - i;
        for (Index const last = at.x + count; at.x < last; ++at.x) {
          row.template call_at<Kernel, SubjectOf<Kernel>>(at, checked);
        }
        i += count - 1;
      } else {
        Index element = i;
        row.template call<Kernel>(element, checked);
      }
    }
  }

#ifdef SLUICE_WATCHED
  /// Flattened, so that views and lambdas stay in registers, whose use is not reported.
  template <auto Kernel>
  [[gnu::flatten]] void host_entry(void const* packed, Index begin, Index end, std::uint64_t*, bool) {
    auto const row = *static_cast<RowOf<Kernel> const*>(packed);
    for (Index i = begin; i < end; ++i) {
      watch::begin_item(i);
      run_items<Kernel>(row, i, i + 1, nullptr, true);
    }
  }
#else
  template <auto Kernel>
  void host_entry(void const* packed, Index begin, Index end, std::uint64_t* shuffle, bool checked) {
    // A local copy, which the kernel's stores cannot alias, lets the compiler vectorise the loop.
    auto const row = *static_cast<RowOf<Kernel> const*>(packed);
    if (!shuffle) return run_items<Kernel>(row, begin, end, nullptr, checked);
    for_each_shuffled(end - begin, *shuffle, [&](std::uint64_t offset) {
      Index const item = begin + static_cast<Index>(offset);
      run_items<Kernel>(row, item, item + 1, shuffle, checked);
    });
  }
#endif

  /// The same loop for CPUs with AVX2, which has no fused multiply-add, and so gives the same bits.
  template <auto Kernel>
  [[gnu::flatten]] SLUICE_DETAIL_VECTORISED inline void vector_entry(void const* packed, Index begin, Index end) {
    host_entry<Kernel>(packed, run_wide_strips<Kernel>(packed, begin, end), end, nullptr, false);
  }

#ifdef SLUICE_DETAIL_DEVICE_ENTRIES
  /// nvcc cannot spell a function's address as the template argument of a `__global__` function, if it has a lambda.
  template <auto Function>
  struct KernelType {
    static constexpr auto kernel = Function;
    using Row = RowOf<Function>;
    static constexpr int min_blocks = min_blocks_per_multiprocessor<Function>;
  };

  /// What the two kinds of launch have in common, as DeviceEntry.h takes it.
  template <class Type>
  struct KernelThread {
    static constexpr int min_blocks = Type::min_blocks;
    static constexpr bool has_teams = TeamOf<Type::kernel>::value;
    static constexpr bool has_shared_arrays = shares_array<SubjectOf<Type::kernel>>;
  };

#ifdef SLUICE_DEVICE_PASS
  /// The array of the block's team in that place.
  template <auto Kernel>
  SLUICE_DETAIL_DEVICE_INLINE auto shared_array(unsigned char* arrays, Index length, unsigned place, bool checked) {
    using Cell = typename TeamOf<Kernel>::Cell;
    return View<Cell>(reinterpret_cast<Cell*>(arrays + place * shared_bytes<Kernel>(length)), length, checked);
  }

  template <auto Kernel>
  SLUICE_DETAIL_DEVICE_INLINE void call_element(RowOf<Kernel> const& row, Index element, bool checked) {
    if constexpr (takes<Kernel, Strip>) {
      Strip strip(element, 1);
      row.template call<Kernel>(strip, checked);
    } else if constexpr (is_point<SubjectOf<Kernel>>) {
      row.template call_at<Kernel, SubjectOf<Kernel>>(row.point(element), checked);
    } else {
      row.template call<Kernel>(element, checked);
    }
  }

  /// A type of its own, so that a team's memory is none of the block's other objects.
  template <class Cell>
  struct TeamMemory {
    Cell cell;
  };
#endif

  /// One thread of a launch that has a row for each event.
  template <class Type, bool Checked>
  struct MergedThread : KernelThread<Type> {
    using Row = typename Type::Row;

#ifdef SLUICE_DEVICE_PASS
    static SLUICE_DETAIL_DEVICE_INLINE void run(Grid const& grid, Row const& only_row,
                                                [[maybe_unused]] unsigned char* arrays) {
      constexpr auto Kernel = Type::kernel;
      if constexpr (Checked) {
        if (Gpu::thread_index() == 0) block_bounds_fault() = grid.bounds_fault;
        Gpu::sync_block();
      }
      auto const share = share_of(grid, Gpu::block_index());
      auto const row = copy_of_row(grid.rows, share.row, only_row);
      auto const size = static_cast<unsigned>(launch_size(row.extent, grid, share));
      if constexpr (TeamOf<Kernel>::value) {
        SharedHandle<typename TeamOf<Kernel>::Shared> shared;
        if constexpr (shares_array<SubjectOf<Kernel>>) {
          shared = shared_array<Kernel>(arrays, row.width, 0, Checked);
        } else {
          shared = &Gpu::block_shared<TeamMemory<typename TeamOf<Kernel>::Cell>>().cell;
        }
        for (unsigned i = share.block; i < size; i += share.blocks) {
          SubjectOf<Kernel> team(static_cast<Index>(i), shared, nullptr);
          row.template call<Kernel>(team, Checked);
        }
      } else {
        for_own_elements(size, share.block, share.blocks, [&](Index i) { call_element<Kernel>(row, i, Checked); });
      }
    }
#endif
  };

  template <auto Kernel>
  void const* merged_entry(bool checked) {
    using Type = KernelType<Kernel>;
    return checked ? device_entry_of<MergedThread<Type, true>>() : device_entry_of<MergedThread<Type, false>>();
  }
#endif

  template <auto Kernel>
  std::size_t shared_bytes_of_block(void const* row) {
    return shared_bytes<Kernel>(static_cast<RowOf<Kernel> const*>(row)->width);
  }

  template <auto Kernel>
  char const* signature_of() {
    return __PRETTY_FUNCTION__;
  }

  /// `WithDeviceCode` keeps apart the two forms of a kernel that both a .cu and a .cc file launch.
  template <auto Kernel, bool WithDeviceCode>
  KernelInfo const& kernel_info() {
#ifndef SLUICE_DEVICE_COMPILER
    static_cast<void>(noted_as_host_only<Kernel>);
#endif
    static constexpr KernelInfo info = [] {
      KernelInfo made{&signature_of<Kernel>, sizeof(RowOf<Kernel>), items_per_block<Kernel>, &host_entry<Kernel>};
#ifdef SLUICE_WATCHED
      made.is_watched = true;
#else
      made.vector_entry = &vector_entry<Kernel>;
#endif
#ifdef SLUICE_DETAIL_DEVICE_ENTRIES
      made.device_entry = &merged_entry<Kernel>;
#endif
      if constexpr (shares_array<SubjectOf<Kernel>>) made.shared_bytes = &shared_bytes_of_block<Kernel>;
      return made;
    }();
    return info;
  }
}  // namespace sluice::detail
