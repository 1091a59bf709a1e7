#pragma once

#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Launch/interface/KernelEntry.h"
#include "HeterogeneousCore/Launch/interface/detail/SegmentedRow.h"

// The entry points of a kernel that was recorded once for a batch. They range over the items of all events.
namespace sluice::detail {
  template <auto Kernel>
  void segmented_host_entry(void const* packed, Index begin, Index end, std::uint64_t* shuffle, bool checked) {
    auto const& batch = *static_cast<SegmentedRowOf<Kernel> const*>(packed);
    batch.segments.for_each_share(begin, end, [&](Index event, Index from, Index to) {
      auto const row = batch.at(AtEvent{event});
      host_entry<Kernel>(&row, from, to, shuffle, checked);
    });
  }

  /// Small kernels are inlined here, and large ones are called.
  template <auto Kernel>
  SLUICE_DETAIL_VECTORISED void segmented_vector_entry(void const* packed, Index begin, Index end) {
    auto const batch = *static_cast<SegmentedRowOf<Kernel> const*>(packed);
    auto const& segments = batch.segments;
    Index event = segments.event_of(begin);
    if constexpr (takes<Kernel, Index>) {
      if (segments.is_flat) {
        Index const* const offsets = segments.sizes.offsets;
        for (Index item = begin; item < end; ++item) {
          while (offsets[event + 1] <= item) ++event;
          Index index = item - offsets[event];
          batch.at(AtItem{event, item, index, offsets[event + 1] - offsets[event]}).template call<Kernel>(index, false);
        }
        return;
      }
    }
    for (Index first = segments.first_item(event); first < end; first = segments.first_item(++event)) {
      Index const from = max(begin - first, 0);
      Index const to = min(segments.size_at(event), end - first);
      if (from >= to) continue;
      auto const row = batch.at(AtEvent{event});
      vector_entry<Kernel>(&row, from, to);
    }
  }

  template <auto Kernel>
  std::size_t segmented_shared_bytes_of_block(void const* row) {
    auto const& batch = *static_cast<SegmentedRowOf<Kernel> const*>(row);
    return shared_bytes<Kernel>(batch.width) * (block_threads / batch.segments.team_threads);
  }

#ifdef SLUICE_DETAIL_DEVICE_ENTRIES
  /// The padding puts the memories of neighbouring threads into different banks.
  template <class Shared>
  struct PaddedShared {
    Shared shared;
    char padding[sizeof(Shared) % 8 == 0 && sizeof(Shared) <= 128 && alignof(Shared) <= 8 ? 4 : 1];
  };

  /// One thread of a launch whose one row serves a whole batch.
  template <class Type>
  struct SegmentedThread : KernelThread<Type> {
    using Row = SegmentedRow<typename Type::Row>;

#ifdef SLUICE_DEVICE_PASS
    static SLUICE_DETAIL_DEVICE_INLINE void run(Grid const&, Row const& batch, [[maybe_unused]] unsigned char* arrays) {
      constexpr auto Kernel = Type::kernel;
      auto const& segments = batch.segments;
      if constexpr (TeamOf<Kernel>::value) {
        constexpr unsigned fewest = fewest_team_threads(shared_bytes<Kernel>(), Gpu::warp_threads);
        unsigned const threads = fewest == block_threads ? block_threads : segments.team_threads;
        unsigned const items_in_block = block_threads / threads;
        unsigned const place = Gpu::thread_index() / threads;
        for (unsigned item = Gpu::block_index() * items_in_block + place; item < static_cast<unsigned>(segments.items);
             item += Gpu::block_count() * items_in_block) {
          Index const event = segments.event_of(static_cast<Index>(item));
          Index const index = static_cast<Index>(item) - segments.first_item(event);
          if (index >= segments.size_at(event)) continue;
          auto const row = batch.at(AtEvent{event});
          if constexpr (shares_array<SubjectOf<Kernel>>) {
            SubjectOf<Kernel> team(index, shared_array<Kernel>(arrays, row.width, place, false), nullptr, threads);
            row.template call<Kernel>(team, false);
          } else {
            using Memories = TeamMemory<PaddedShared<typename TeamOf<Kernel>::Cell>[block_threads / fewest]>;
            SubjectOf<Kernel> team(index, &Gpu::block_shared<Memories>().cell[place].shared, nullptr, threads);
            row.template call<Kernel>(team, false);
          }
        }
      } else {
        for_own_elements(
            segments, [&](Index event, Index index) { call_element<Kernel>(batch.at(AtEvent{event}), index, false); });
      }
    }
#endif
  };

  template <auto Kernel>
  void const* segmented_device_entry(bool) {
    return device_entry_of<SegmentedThread<KernelType<Kernel>>>();
  }
#endif

  template <auto Kernel, bool WithDeviceCode>
  KernelInfo const& segmented_kernel_info() {
    static constexpr KernelInfo info = [] {
      KernelInfo made{&signature_of<Kernel>, sizeof(SegmentedRowOf<Kernel>), items_per_block<Kernel>,
                      &segmented_host_entry<Kernel>};
      made.is_segmented = true;
#ifdef SLUICE_WATCHED
      made.is_watched = true;
#else
      made.vector_entry = &segmented_vector_entry<Kernel>;
#endif
#ifdef SLUICE_DETAIL_DEVICE_ENTRIES
      made.device_entry = &segmented_device_entry<Kernel>;
#endif
      if constexpr (shares_array<SubjectOf<Kernel>>) made.shared_bytes = &segmented_shared_bytes_of_block<Kernel>;
      return made;
    }();
    return info;
  }
}  // namespace sluice::detail
