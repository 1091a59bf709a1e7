#include "plugins/IO/src/csv/CsvCensus.h"

#include <algorithm>
#include <cmath>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "plugins/IO/src/csv/Number.h"

namespace sluice::io {
  namespace {
    /// The types that hold all cells so far.
    struct Candidates {
      bool int64 = true;
      bool uint64 = true;
      bool float64 = true;

      void note(TableCell const& cell) {
        auto const digits = cell.text.substr(cell.text.starts_with('-') ? 1 : 0);
        bool const is_whole = !digits.empty() && std::ranges::all_of(digits, is_digit);
        auto const* const real = std::get_if<double>(&cell.number);
        auto const* const large = std::get_if<std::uint64_t>(&cell.number);
        // The likes of 007 are names.
        if (cell.number.index() == 0 || (real && !std::isfinite(*real)) ||
            (is_whole && digits.size() > 1 && digits[0] == '0')) {
          *this = {false, false, false};
          return;
        }
        bool const is_small = real ? std::abs(*real) <= 0x1p53 : large && *large <= std::uint64_t{1} << 53;
        bool const is_exact = is_whole && (is_small || !real) && cell.text != "-0";
        int64 = int64 && is_exact && !(large && *large > INT64_MAX);
        uint64 = uint64 && is_exact && digits.size() == cell.text.size();
        float64 = float64 && (real || is_small);
      }

      ColumnType best() const {
        return int64     ? ColumnType::int64
               : uint64  ? ColumnType::uint64
               : float64 ? ColumnType::float64
                         : ColumnType::text;
      }
    };
  }  // namespace

  CsvCensus take_census(CsvRows& rows) {
    auto const layout = layout_under_header(rows.columns(), {}, rows.name());
    std::vector<Candidates> candidates(rows.columns().size());
    CsvCensus census;
    std::uint64_t events = 0;
    using Number = decltype(TableCell::number);
    std::pair<Number, Number> key;
    for (auto const* row = rows.next(); row; row = rows.next()) {
      if (interrupted()) throw Error("interrupted while finding the types of {}", rows.name());
      for (std::size_t column = 0; column < candidates.size(); ++column) candidates[column].note(row->cells[column]);
      auto const number_in = [&](std::optional<std::size_t> field) {
        return field ? row->cells[*field].number : Number();
      };
      auto const before = std::exchange(key, {number_in(layout.run_field), number_in(layout.event_field)});
      events += census.rows++ == 0 || before != key ? 1 : 0;
    }
    if (layout.has_keys()) census.events = events;
    for (auto const& name : rows.columns()) census.columns.push_back({name, candidates[census.columns.size()].best()});
    return census;
  }
}  // namespace sluice::io
