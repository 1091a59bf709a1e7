// The fixed kernel around each program. It is to them what KernelEntry.h is to kernels that are compiled ahead of time.

#include "HeterogeneousCore/Device/interface/detail/Grid.h"
#include "HeterogeneousCore/Jit/src/embedded/Word.h"
#include "HeterogeneousCore/Kernel/interface/detail/BlockItems.h"

#ifdef SLUICE_JIT
namespace sluice::detail {
  /// Readies the words of the views, and returns the number of rows that all columns have.
  SLUICE_KERNEL Index resolve_sizes(Word* words);
  /// `holds_row` promises that `i` is one of those rows.
  SLUICE_KERNEL void run_program(Index i, Word const* words, bool holds_row);

  struct ProgramRow {
    Extent extent;
    Word words[SLUICE_WORDS];
  };

#ifdef SLUICE_WHOLE_EVENTS
  /// Runs the events from `first` up to `end`. On a GPU both entries call it, so that it is compiled only once.
#ifdef SLUICE_DEVICE_COMPILER
  __attribute__((noinline))
#endif
  SLUICE_KERNEL void
  run_events(Index first, Index end, Word const* words);

  struct SegmentedProgramRow {
    Segments segments;  ///< With one item for each event.
    Word words[SLUICE_WORDS];
  };
#else
  struct SegmentedProgramRow {
    SLUICE_KERNEL ProgramRow at(Index event) const {
      ProgramRow row;
      for (int i = 0; i < SLUICE_WORDS; ++i) row.words[i] = words[i].at(event);
      return row;
    }

    Segments segments;
    SegmentedWord words[SLUICE_WORDS];
  };
#endif

#ifdef SLUICE_DEVICE_COMPILER
  // Unlike a trap, this ends only the thread. Programs have no teams, so no other thread waits for it.
  SLUICE_KERNEL void stop_rows() { Gpu::stop_thread(); }

  SLUICE_DETAIL_ENTRY(sluice_entry, ProgramRow, only_row) {
    auto const share = share_of(grid, Gpu::block_index());
    auto row = copy_of_row(grid.rows, share.row, only_row);
    auto const size = static_cast<unsigned>(launch_size(row.extent, grid, share));
    if (size == 0) return;
    resolve_sizes(row.words);
    for_own_elements(size, share.block, share.blocks, [&](Index i) { run_program(i, row.words, false); });
  }

#ifdef SLUICE_WHOLE_EVENTS
  SLUICE_DETAIL_ENTRY(sluice_segmented_entry, SegmentedProgramRow, batch) {
    for_own_elements(batch.segments.events, Gpu::block_index(), Gpu::block_count(), [&](Index event) {
      if (batch.segments.runs(event)) run_events(event, event + 1, batch.words);
    });
  }
#elif SLUICE_WORDS <= SLUICE_MOST_SEGMENTED_WORDS
  SLUICE_DETAIL_ENTRY(sluice_segmented_entry, SegmentedProgramRow, batch) {
    for_own_elements(batch.segments, [&](Index event, Index i) {
      auto row = batch.at(event);
      resolve_sizes(row.words);
      run_program(i, row.words, false);
    });
  }
#endif
#else
  using Rows = void(void const* packed, Index begin, Index end);

  // The loader sets them: Python loads the core library so that others cannot see its symbols.
  extern "C" {
  SLUICE_API void (*sluice_stop_rows)();
  SLUICE_API void (*sluice_run_until_stopped)(Rows* rows, void const* packed, Index begin, Index end);
  }

  SLUICE_KERNEL void stop_rows() {
    sluice_stop_rows();
    __builtin_unreachable();
  }

#ifdef SLUICE_WHOLE_EVENTS
  extern "C" SLUICE_API __attribute__((flatten, noinline)) void sluice_segmented_vector_entry(void const* packed,
                                                                                              Index begin, Index end) {
    auto const batch = *static_cast<SegmentedProgramRow const*>(packed);
    for (Index first = begin, last = 0; first < end; first = last + 1) {
      last = batch.segments.absent || batch.segments.guards ? first : end;
      while (last < end && batch.segments.runs(last)) ++last;
      run_events(first, last, batch.words);
    }
  }

  /// As a batch of one event, so that the program is compiled only once.
  extern "C" SLUICE_API void sluice_vector_entry(void const* packed, Index begin, Index end) {
    SegmentedProgramRow batch{};
    memcpy(batch.words, static_cast<ProgramRow const*>(packed)->words, sizeof batch.words);
    sluice_segmented_vector_entry(&batch, begin, end);
  }
#else
  __attribute__((flatten)) static void run_rows(void const* packed, Index begin, Index end) {
    auto row = *static_cast<ProgramRow const*>(packed);
    if (resolve_sizes(row.words) < end) {
      for (Index i = begin; i < end; ++i) run_program(i, row.words, false);
      return;
    }
    // Otherwise the compiler gives up on vectors when there are more than a few columns that might overlap.
#if defined(SLUICE_OWN_ROW_ONLY) && !defined(__clang__)
#pragma GCC ivdep
#endif
    for (Index i = begin; i < end; ++i) run_program(i, row.words, true);
  }

  extern "C" SLUICE_API void sluice_vector_entry(void const* packed, Index begin, Index end) {
#ifdef SLUICE_WATCHED
    // The watcher stops a kernel itself, and would take the variable for memory of the host.
    run_rows(packed, begin, end);
#else
    sluice_run_until_stopped(run_rows, packed, begin, end);
#endif
  }

  extern "C" SLUICE_API void sluice_segmented_vector_entry(void const* packed, Index begin, Index end) {
    auto const& batch = *static_cast<SegmentedProgramRow const*>(packed);
    auto const run = [&](Index event, Index from, Index to) {
      auto const row = batch.at(event);
#ifdef SLUICE_OWN_ROW_ONLY
      run_rows(&row, from, to);
#else
      sluice_run_until_stopped(run_rows, &row, from, to);
#endif
    };
    // The columns of the first event then go on through all others.
    if (batch.segments.is_flat) return run(0, begin, end);
    batch.segments.for_each_share(begin, end, run);
  }
#endif

  extern "C" SLUICE_API void sluice_entry(void const* packed, Index begin, Index end, std::uint64_t*, bool) {
    sluice_vector_entry(packed, begin, end);
  }

  extern "C" SLUICE_API void sluice_segmented_entry(void const* packed, Index begin, Index end, std::uint64_t*, bool) {
    sluice_segmented_vector_entry(packed, begin, end);
  }
#endif
}  // namespace sluice::detail
#endif

// Last, so that its macros and its mistakes do not reach the code above.
#include "HeterogeneousCore/Jit/src/embedded/Placeholder.h"
