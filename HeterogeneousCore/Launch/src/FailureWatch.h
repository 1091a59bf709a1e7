#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Launch/src/Plan.h"
#include "HeterogeneousCore/Memory/interface/Buffer.h"

namespace sluice::detail {
  /// As in `Recorder::settle_check`.
  std::string describe_check(char const* message, DescribeCheck describe, std::int64_t value);

  /// Gives kernels places in pinned memory where they report an overflow or a failed check.
  class FailureWatch {
   public:
    /// One event's launch over a size on the device.
    struct Launch {
      Account const* account;
      KernelInfo const* kernel;
      Index event;
      Index capacity;
    };

    FailureWatch(std::shared_ptr<MemoryResource> pinned, Stream stream)
        : pinned_(std::move(pinned)), stream_(std::move(stream)) {}

    /// One zeroed word per row; null if the host knows all the group's sizes.
    Index* watch_overflows(Group const& group);

    /// A word that holds `Check::passed`.
    std::int64_t* watch_check(Account const& account, Index event, char const* message, DescribeCheck describe);

    // The same for a launch over a whole batch, whose reports have a cell for each event and last until `take`.
    void watch_overflows(Account const& account, KernelInfo const& kernel, std::span<Index const> reports, Sizes sizes);
    void watch_checks(Account const& account, std::span<bool const> failed, std::int64_t const* reports,
                      char const* message, DescribeCheck describe);

    void add_overflow(Launch const& launch, Index size);

    /// Waits if much is watched, so that a program which never does cannot pile up reports without bound.
    /// All that is watched must have been issued.
    void bound_backlog();

    bool is_empty() const { return launches_.empty() && checks_.empty() && batch_watches_.empty() && found_.empty(); }

    /// All watched launches must have finished.
    std::vector<KernelFailure> take();

   private:
    struct WatchedLaunch {
      Index const* report;
      Launch launch;
    };

    struct WatchedCheck {
      std::int64_t const* report;
      Account const* account;
      Index event;
      char const* message;
      DescribeCheck describe;
    };

    void collect();

    std::shared_ptr<MemoryResource> pinned_;
    Stream stream_;
    std::vector<PinnedBuffer<Index>> overflow_reports_;
    std::vector<PinnedBuffer<std::int64_t>> check_reports_;
    std::vector<WatchedLaunch> launches_;
    std::vector<WatchedCheck> checks_;
    std::vector<std::function<void()>> batch_watches_;
    std::vector<KernelFailure> found_;
  };
}  // namespace sluice::detail
