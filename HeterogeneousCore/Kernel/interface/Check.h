#pragma once

#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Atomic.h"
#include "HeterogeneousCore/Kernel/interface/Math.h"

namespace sluice {

  namespace detail {
    struct CheckAccess;
    struct Word;
  }  // namespace detail

  /// Lets a kernel fail its event. A launcher's `check` makes one; pass it to `launch` as an argument of its own.
  ///
  /// The launch that fails runs to its end. The event's later launches are skipped.
  class Check {
   public:
    /// `value` goes into the message. Of several the least is reported, so the message is the same everywhere.
    SLUICE_KERNEL void fail(std::int64_t value = 0) const { atomic_min(*least_, min(value, passed - 1)); }

    /// Fails unless `holds`, and returns `holds`.
    SLUICE_KERNEL bool require(bool holds, std::int64_t value = 0) const {
      if (!holds) fail(value);
      return holds;
    }

    static constexpr std::int64_t passed = INT64_MAX;

   private:
    friend struct detail::CheckAccess;
    friend struct detail::Word;
    constexpr Check(std::int64_t* least, char const* message, Index mark = 0)
        : least_(least), message_(message), mark_(mark) {}

    std::int64_t* least_;
    char const* message_;  ///< On the host.
    Index mark_;           ///< As in `CellAddress`.
  };
}  // namespace sluice
