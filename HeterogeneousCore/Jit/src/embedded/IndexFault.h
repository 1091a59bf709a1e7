#pragma once

#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Index.h"

namespace sluice::detail {
  /// An index outside its view, and the row that used it, as the value of a check. The row leads, so that the least
  /// value is the first row's, however many later rows have run.
  struct IndexFault {
    static constexpr IndexFault unpack(std::int64_t value) {
      return {static_cast<Index>(value >> 32), static_cast<Index>(value)};
    }

    constexpr std::int64_t pack() const { return std::int64_t{row} << 32 | static_cast<std::uint32_t>(index); }

    Index row;
    Index index;
  };
}  // namespace sluice::detail
