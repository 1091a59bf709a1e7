#include "HeterogeneousCore/Launch/src/OverflowWatch.h"

#include <fmt/format.h>

#include <algorithm>

namespace sluice::detail {
  Index* OverflowWatch::watch(Group const& group, std::shared_ptr<MemoryResource> const& pinned, Stream const& stream) {
    Index* reports = nullptr;
    for (std::size_t row = 0; row < group.row_count(); ++row) {
      auto const extent = group.extent(row);
      if (!extent.device_pointer()) continue;
      if (!reports) {
        reports = reports_.emplace_back(static_cast<Index>(group.row_count()), pinned, stream).data();
        std::fill_n(reports, group.row_count(), 0);
      }
      watched_.push_back({reports + row, {group.label, group.kernel, group.events[row], 0, extent.capacity()}});
    }
    return reports;
  }

  void OverflowWatch::collect(std::vector<Overflow>& found) {
    for (auto& [report, row] : watched_) {
      row.size = *report;
      if (row.size != 0) found.push_back(row);
    }
    watched_.clear();
    reports_.clear();
  }

  std::string Overflow::message() const {
    return fmt::format("kernel '{}' was launched over a size of {} on the device, but its capacity is {}",
                       kernel_name(*kernel), size, capacity);
  }
}  // namespace sluice::detail
