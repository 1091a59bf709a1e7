// The core's own kernels. Being compiled here, fills and joined copies also serve code without device code.

#include "HeterogeneousCore/Launch/src/CoreKernels.h"

#include <chrono>

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Kernel/interface/Check.h"
#include "HeterogeneousCore/Launch/interface/detail/RecordLaunch.h"

namespace sluice::detail {
  namespace {
    struct alignas(16) Wide {
      std::uint64_t low;
      std::uint64_t high;
    };

    SLUICE_KERNEL void joined_copy(Index i, std::byte* to, std::byte const* from, std::size_t word_bytes) {
      if (word_bytes == sizeof(Wide)) {
        reinterpret_cast<Wide*>(to)[i] = reinterpret_cast<Wide const*>(from)[i];
      } else if (word_bytes == sizeof(std::uint32_t)) {
        reinterpret_cast<std::uint32_t*>(to)[i] = reinterpret_cast<std::uint32_t const*>(from)[i];
      } else {
        to[i] = from[i];
      }
    }

    /// One of the threads that share a copy whose length only the device knows.
    struct CopyThread {
      template <class Word>
      SLUICE_KERNEL void copy_as(void* to, void const* from, std::size_t bytes) const {
        for (std::size_t i = index; i < bytes / sizeof(Word); i += count) {
          static_cast<Word*>(to)[i] = static_cast<Word const*>(from)[i];
        }
        for (std::size_t i = bytes - bytes % sizeof(Word) + index; i < bytes; i += count) {
          static_cast<std::byte*>(to)[i] = static_cast<std::byte const*>(from)[i];
        }
      }

      SLUICE_KERNEL void copy(void* to, void const* from, std::size_t bytes) const {
        auto const bits = reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from);
        if (bits % sizeof(Wide) == 0) return copy_as<Wide>(to, from, bytes);
        if (bits % sizeof(std::uint32_t) == 0) return copy_as<std::uint32_t>(to, from, bytes);
        copy_as<std::byte>(to, from, bytes);
      }

      Index index;
      Index count;
    };

    SLUICE_KERNEL void copy_used_cells(Index i, Index threads, void* to, void const* from, Extent size,
                                       std::size_t cell_bytes) {
      CopyThread{i, threads}.copy(to, from, resolve(size) * cell_bytes);
    }

    SLUICE_KERNEL void copy_used_links(Index i, Index threads, Index* to, Index const* from, Extent rows, Index links) {
      Index const used_rows = resolve(rows);
      std::size_t const first_target = Overflow::capacity(rows) + std::size_t{1};
      CopyThread const thread{i, threads};
      thread.copy(to, from, (used_rows + std::size_t{1}) * sizeof(Index));
      thread.copy(to + first_target, from + first_target, min(max(from[used_rows], 0), links) * sizeof(Index));
    }

    /// Enough to keep the link to the host busy.
    Index threads_to_copy(std::size_t most_bytes) {
      return static_cast<Index>(min<std::size_t>(divide_up(most_bytes, sizeof(Wide)), 16384));
    }

    template <class Word>
    SLUICE_KERNEL void fill(Index i, Word* to, Word value) {
      to[i] = value;
    }

    SLUICE_KERNEL void read(Index) {}

    SLUICE_KERNEL void verdict(Index, std::int64_t const* least, Index const* earlier_guard, Index* guard,
                               std::int64_t* report) {
      bool const skipped = earlier_guard && *earlier_guard != 0;
      bool const failed = !skipped && *least != Check::passed;
      if (failed) *report = *least;
      *guard = skipped || failed ? 1 : 0;
    }

    std::int64_t host_nanoseconds() {
      return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
    }

    SLUICE_KERNEL void read_clock(Index, std::int64_t* time) {
#ifdef SLUICE_DEVICE_PASS
      *time = Gpu::nanoseconds();
#else
      *time = host_nanoseconds();
#endif
    }

    template <class Word>
    SLUICE_KERNEL void copy_word(Index i, Word* to, Word const* from) {
      to[i] = from[i];
    }

    SLUICE_KERNEL void copy_cell(Index i, std::byte* to, std::byte const* from, std::size_t bytes) {
      CopyThread{0, 1}.copy(to + i * bytes, from + i * bytes, bytes);
    }

    template <auto Kernel, class Word, class... Args>
    void record_copy(Recorder& recorder, CellAddress to, CellAddress from, Capacity cells, Args... args) {
      record_launch<Kernel, compiles_device_code>(recorder, cells, DeviceSpan<Word>::at(to, cells),
                                                  DeviceSpan<Word const>::at(from, cells), args...);
    }

    template <class Word>
    void record_fill(Recorder& recorder, CellAddress to, Extent size, void const* value) {
      Word word;
      std::memcpy(&word, value, sizeof word);
      record_launch<fill<Word>, compiles_device_code>(recorder, size, DeviceSpan<Word>::at(to, size), word);
    }
  }  // namespace

  void add_copy_row(Group& group, Copy const& copy) {
    auto const bits =
        reinterpret_cast<std::uintptr_t>(copy.to) | reinterpret_cast<std::uintptr_t>(copy.from) | copy.bytes;
    std::size_t const word_bytes = bits % sizeof(Wide) == 0 ? sizeof(Wide) : bits % 4 == 0 ? 4 : 1;
    auto const row =
        RowOf<joined_copy>::pack(static_cast<Index>(copy.bytes / word_bytes), copy.to, copy.from, word_bytes);
    group.kernel = &kernel_info<joined_copy, compiles_device_code>();
    group.add_row(&row, 0);
  }

  void record_verdict(Recorder& recorder, std::int64_t const* least, Index const* earlier_guard, Index* guard,
                      std::int64_t* report) {
    auto const row = RowOf<verdict>::pack(1, least, earlier_guard, guard, report);
    recorder.launch(kernel_info<verdict, compiles_device_code>(), &row);
  }

  void submit_clock_reading(Stream const& stream, std::int64_t* time) {
    if (!stream.device().capabilities().has_kernel_clock) {
      return stream.submit()->call_on_host([time] { *time = host_nanoseconds(); });
    }
    auto const row = RowOf<read_clock>::pack(1, time);
    stream.submit()->launch(kernel_info<read_clock, compiles_device_code>(), {nullptr, nullptr, nullptr, 1, 1, 1},
                            &row);
  }

  void Recorder::copy(CellAddress to, CellAddress from, Capacity cells, std::size_t cell_bytes, std::size_t alignment) {
    if (!once_) return copy(to.pointer, static_cast<void const*>(from.pointer), cells.largest() * cell_bytes);
    if (cells.largest() == 0 || to == from) return;
    if (cell_bytes == sizeof(std::uint32_t) && alignment == cell_bytes) {
      record_copy<copy_word<std::uint32_t>, std::uint32_t>(*this, to, from, cells);
    } else {
      record_copy<copy_cell, std::byte>(*this, to, from, cells, cell_bytes);
    }
    once_->count_last_as_copy();
  }

  void Recorder::copy_cells(void* to, void const* from, Extent size, std::size_t cell_bytes) {
    if (needs_event("it copies to the host")) return;
    auto const most_bytes = size.capacity() * cell_bytes;
    if (!size.device_pointer() || most_bytes == 0) return copy(to, from, most_bytes);
    if (immediate_) return copy(to, from, resolve(size) * cell_bytes);
    Index const threads = threads_to_copy(most_bytes);
    auto const row = RowOf<copy_used_cells>::pack(threads, threads, to, from, size, cell_bytes);
    copy_by_kernel(kernel_info<copy_used_cells, compiles_device_code>(), &row);
  }

  void Recorder::copy_links(Index* to, Index const* from, Extent rows, Index links) {
    if (immediate_) return copy_used_links(0, 1, to, from, rows, links);
    Index const threads = threads_to_copy((std::size_t{1} + max(rows.capacity(), links)) * sizeof(Index));
    auto const row = RowOf<copy_used_links>::pack(threads, threads, to, from, rows, links);
    copy_by_kernel(kernel_info<copy_used_links, compiles_device_code>(), &row);
  }

  bool is_size_check(KernelInfo const& kernel) { return &kernel == &kernel_info<read, compiles_device_code>(); }

  void Recorder::check_size(Extent size) {
    if (!is_unwatched(size)) return;
    if (once_) {
      close_size(size);
      return once_->check_size(size, kernel_info<read, compiles_device_code>());
    }
    auto const row = RowOf<read>::pack(size);
    launch(kernel_info<read, compiles_device_code>(), &row);
  }

  void Recorder::fill(CellAddress to, Extent size, void const* value, std::size_t value_bytes) {
    switch (value_bytes) {
      case 1:
        return record_fill<std::uint8_t>(*this, to, size, value);
      case 2:
        return record_fill<std::uint16_t>(*this, to, size, value);
      case 4:
        return record_fill<std::uint32_t>(*this, to, size, value);
      default:
        return record_fill<std::uint64_t>(*this, to, size, value);
    }
  }
}  // namespace sluice::detail
