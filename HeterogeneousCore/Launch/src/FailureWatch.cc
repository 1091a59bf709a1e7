#include "HeterogeneousCore/Launch/src/FailureWatch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "HeterogeneousCore/Kernel/interface/Check.h"
#include "HeterogeneousCore/Launch/src/CoreKernels.h"

namespace sluice::detail {
  namespace {
    constexpr Index checks_per_buffer = 1024;
    constexpr std::size_t most_buffers = 4096;
  }  // namespace

  std::string describe_check(char const* message, DescribeCheck describe, std::int64_t value) {
    if (describe) return describe(message, value);
    std::string text = message;
    if (auto const at = text.find("{}"); at != std::string::npos) text.replace(at, 2, std::to_string(value));
    return text;
  }

  Index* FailureWatch::watch_overflows(Group const& group) {
    Index* reports = nullptr;
    for (std::size_t row = 0; row < group.row_count(); ++row) {
      auto const extent = group.extent(row);
      if (!extent.device_pointer()) continue;
      if (!reports) {
        reports = overflow_reports_.emplace_back(static_cast<Index>(group.row_count()), pinned_, stream_).data();
        std::fill_n(reports, group.row_count(), 0);
      }
      launches_.push_back({reports + row, {group.account, group.kernel, group.events[row], extent.capacity()}});
    }
    return reports;
  }

  std::int64_t* FailureWatch::watch_check(Account const& account, Index event, char const* message,
                                          DescribeCheck describe) {
    auto const place = static_cast<Index>(checks_.size() % checks_per_buffer);
    if (place == 0) check_reports_.emplace_back(checks_per_buffer, pinned_, stream_);
    auto& report = check_reports_.back()[place] = Check::passed;
    checks_.push_back({&report, &account, event, message, describe});
    return &report;
  }

  void FailureWatch::watch_overflows(Account const& account, KernelInfo const& kernel, std::span<Index const> reports,
                                     Sizes sizes) {
    batch_watches_.emplace_back([this, account = &account, kernel = &kernel, reports, sizes] {
      if (std::reduce(reports.begin(), reports.end(), 0, std::bit_or()) == 0) return;
      for (Index event = 0; event < std::ssize(reports); ++event) {
        if (reports[event] != 0) add_overflow({account, kernel, event, sizes.capacity_at(event)}, reports[event]);
      }
    });
  }

  void FailureWatch::watch_checks(Account const& account, std::span<bool const> failed, std::int64_t const* reports,
                                  char const* message, DescribeCheck describe) {
    batch_watches_.emplace_back([=, this, account = &account] {
      if (!std::memchr(failed.data(), 1, failed.size())) return;
      for (Index event = 0; event < std::ssize(failed); ++event) {
        if (!failed[event]) continue;
        found_.push_back(
            {KernelFailure::Kind::check, account, event, describe_check(message, describe, reports[event])});
      }
    });
  }

  void FailureWatch::add_overflow(Launch const& launch, Index size) {
    auto const subject = is_size_check(*launch.kernel)
                             ? std::string("a span has")
                             : fmt::format("kernel '{}' was launched over", kernel_name(*launch.kernel));
    found_.push_back(
        {KernelFailure::Kind::overflow, launch.account, launch.event,
         fmt::format("{} a size of {} on the device, but its capacity is {}", subject, size, launch.capacity)});
  }

  void FailureWatch::bound_backlog() {
    if (overflow_reports_.size() + check_reports_.size() < most_buffers) return;
    stream_.wait();
    collect();
  }

  void FailureWatch::collect() {
    for (auto const& [report, account, event, message, describe] : checks_) {
      if (*report != Check::passed) {
        found_.push_back({KernelFailure::Kind::check, account, event, describe_check(message, describe, *report)});
      }
    }
    for (auto const& [report, launch] : launches_) {
      if (*report != 0) add_overflow(launch, *report);
    }
    for (auto const& watch : batch_watches_) watch();
    batch_watches_.clear();
    checks_.clear();
    launches_.clear();
    check_reports_.clear();
    overflow_reports_.clear();
  }

  std::vector<KernelFailure> FailureWatch::take() {
    collect();
    std::ranges::stable_sort(found_, {}, &KernelFailure::kind);
    return std::exchange(found_, {});
  }
}  // namespace sluice::detail
