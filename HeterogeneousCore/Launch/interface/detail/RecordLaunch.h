#pragma once

#include "HeterogeneousCore/Launch/interface/detail/SegmentedEntry.h"

namespace sluice::detail {
  /// Records a launch for the present event, or for all of them. `box` is the size of one over points.
  template <auto Kernel, bool WithDeviceCode, class... Args>
  void record_points(Recorder& recorder, Extent size, [[maybe_unused]] Index2 box, Args const&... args) {
    constexpr bool is_box = has_box<SubjectOf<Kernel>>;
    auto* const batch = recorder.once();
    if (!batch) {
      auto const flat = RowOf<Kernel>::pack(size, args...);
      if constexpr (is_box) {
        RowOf<Kernel> const row{flat, box.x, box.y};
        recorder.launch(kernel_info<Kernel, WithDeviceCode>(), &row);
      } else {
        recorder.launch(kernel_info<Kernel, WithDeviceCode>(), &flat);
      }
    } else if constexpr (sizeof(SegmentedRowOf<Kernel>) > most_segmented_row_bytes) {
      batch->give_up("a kernel has too many arguments");
    } else {
      RowPacker packer(*batch, size);
      auto row = [&]() -> SegmentedRowOf<Kernel> {
        if constexpr (is_box) {
          return {SegmentedRowOf<Kernel>::pack(packer, args...), box.x, box.y};
        } else {
          return SegmentedRowOf<Kernel>::pack(packer, args...);
        }
      }();
      batch->launch(segmented_kernel_info<Kernel, WithDeviceCode>(), size, &row, packer.shape,
                    TeamOf<Kernel>::value ? std::optional(shared_bytes<Kernel>(box.x)) : std::nullopt);
    }
  }

  template <auto Kernel, bool WithDeviceCode, class... Args>
  void record_launch(Recorder& recorder, Extent size, Args const&... args) {
    record_points<Kernel, WithDeviceCode>(recorder, size, {}, args...);
  }
}  // namespace sluice::detail
