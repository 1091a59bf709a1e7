#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <vector>

#include "HeterogeneousCore/Device/interface/Stream.h"
#include "HeterogeneousCore/Device/interface/detail/KernelInfo.h"
#include "HeterogeneousCore/Launch/interface/detail/Recorder.h"

namespace sluice::detail {
  struct Copy {
    std::byte* to;
    std::byte const* from;
    std::size_t bytes;
  };

  /// The same command from several events, at most one from each.
  struct Group {
    enum class Kind { launch, copy, native, poison };

    std::size_t row_count() const { return events.size(); }

    Extent extent(std::size_t row) const {
      Extent extent;
      std::memcpy(&extent, &rows[row * kernel->row_bytes], sizeof extent);
      return extent;
    }

    void add_row(void const* row, Index event) {
      std::size_t const start = row_count() * kernel->row_bytes;
      if (rows.size() < start + kernel->row_bytes) rows.resize(2 * (start + kernel->row_bytes));
      std::memcpy(&rows[start], row, kernel->row_bytes);
      events.push_back(event);
    }

    /// For the row that was added last.
    void guard_row(Index const* guard) {
      guards.resize(row_count());
      guards.back() = guard;
    }

    Kind kind = Kind::launch;
    Account* account = nullptr;
    KernelInfo const* kernel = nullptr;
    std::vector<std::byte> rows;       ///< Only ever grows; `events` says how much is in use.
    std::vector<Index> events;         ///< Whose each row is.
    std::vector<Index const*> guards;  ///< As in `Grid`, up to the last row that has one.
    std::vector<Copy> copies;
    NativeCall native;
    Slab poisoned{};
    Index last_event = -1;
  };

  /// Merges the commands of many events into one list of groups, in which each event keeps its own order.
  ///
  /// Events record one after another. Each has a cursor that walks the open section of the list: a command joins the
  /// next group of its kind, or else starts a new group at the cursor. The groups keep their memory between plans.
  class Plan {
   public:
    void begin_event(Index event) {
      event_ = event;
      cursor_ = section_;
    }

    /// The group that the current event's next command joins.
    Group& join(Group::Kind kind, KernelInfo const* kernel, Account& account);

    /// A group of its own, for the current event's next command.
    Group& start(Group::Kind kind, KernelInfo const* kernel, Account& account);

    /// Drops what the current event has recorded in the open section.
    void discard_event();

    /// Later commands come after all earlier ones.
    void close_section() { cursor_ = section_ = used_; }

    std::size_t size() const { return used_; }
    Group& operator[](std::size_t i) { return *groups_[i]; }

    void clear() noexcept;

   private:
    std::vector<std::unique_ptr<Group>> groups_;
    std::size_t used_ = 0;
    std::size_t section_ = 0;
    std::size_t cursor_ = 0;
    Index event_ = 0;
  };
}  // namespace sluice::detail
