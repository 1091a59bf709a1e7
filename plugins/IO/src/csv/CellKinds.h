#pragma once

#include <cstdint>
#include <string_view>

#include "HeterogeneousCore/Table/interface/ColumnType.h"
#include "plugins/IO/src/csv/Number.h"

namespace sluice::io {
  /// What has been seen among the cells of a column, as far as it bears on the type that loses nothing of them.
  class CellKinds {
   public:
    /// In memory, `cell` holds or is followed by a byte that is no part of a number.
    void note(std::string_view cell);

    void note_text() { seen_ |= text; }
    void add(CellKinds other) { seen_ |= other.seen_; }

    bool has(Mark mark) const { return (seen_ & bit(mark)) != 0; }
    bool has_text() const { return (seen_ & text) != 0; }

    /// The first of int64, uint64, float64 and text that gives each cell back in value and meaning.
    ColumnType type() const;

   private:
    /// The lowest bits are for the kinds of decimal mark.
    static constexpr std::uint32_t bit(Mark mark) { return 1U << static_cast<unsigned>(mark); }
    static constexpr std::uint32_t text = 1U << 8U;
    static constexpr std::uint32_t real = 1U << 9U;  ///< Not written as a whole number of 64 bits.
    static constexpr std::uint32_t negative = 1U << 10U;
    static constexpr std::uint32_t beyond_int64 = 1U << 11U;
    static constexpr std::uint32_t beyond_float64 = 1U << 12U;
    static constexpr std::uint32_t whole_with_plus = 1U << 13U;

    static std::uint32_t kinds_of(std::string_view cell);

    std::uint32_t seen_ = 0;
  };
}  // namespace sluice::io
