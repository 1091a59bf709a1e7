#include "HeterogeneousCore/Table/interface/GatherRows.h"

#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "HeterogeneousCore/Launch/interface/Select.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {

    /// It points to the host, so the device only carries it along.
    struct TextCell {
      std::uint64_t words[2];
    };
    static_assert(sizeof(TextCell) == size_of(ColumnType::text));

    SLUICE_KERNEL void count_links(Index i, View<Index const> indices, Links::ConstView in, View<Index> counts) {
      counts[i] = in[indices[i]].size();
    }

    /// One call more than there are rows, for the last offset.
    SLUICE_KERNEL void copy_links(Index i, View<Index const> indices, Links::ConstView in,
                                  View<std::int64_t const> starts, std::int64_t const* total, Links::View out,
                                  Check fits) {
      if (!fits.require(*total <= out.targets.capacity(), *total)) return;
      bool const is_row = i < indices.size();
      out.offsets[i] = static_cast<Index>(is_row ? starts[i] : *total);
      if (!is_row) return;
      auto const links = in[indices[i]];
      for (Index k = 0; k < links.size(); ++k) out.targets[out.offsets[i] + k] = links[k];
    }

    template <class Word>
    void gather_column(Launcher& launcher, DeviceSpan<Index const> const& indices, DeviceSpan<Word const> const& in,
                       CellAddress out) {
      launcher.launch<gather_element<Word>>(indices.size(), indices, in,
                                            DeviceSpan<Word>::at(out, capacity_of(indices)));
    }

    void gather_links(Launcher& launcher, DeviceSpan<Index const> const& indices, LinksHandle<Index const> const& in,
                      LinksHandle<Index> const& out) {
      launcher.with_scratch([&] {
        auto const counts = launcher.scratch<Index>(indices.size());
        auto const starts = launcher.scratch<std::int64_t>(indices.size());
        auto const total = launcher.scalar<std::int64_t>();
        launcher.launch<count_links>(indices.size(), indices, in, counts);
        exclusive_scan(launcher, counts, starts, total);
        launcher.launch<copy_links>(capacity_of(out.offsets), indices, in, starts, total, out,
                                    launcher.check("gather_rows has {} links, which is more than it has room for"));
      });
    }
  }  // namespace

  CellAddress targets_behind(CellAddress offsets, Capacity rows) {
    if (!rows.batch()) return shifted(offsets, (rows.largest() + std::ptrdiff_t{1}) * std::ptrdiff_t{sizeof(Index)});
    auto const starts =
        offsets.batch() ? offsets.batch()->on_host : Addresses{static_cast<std::byte*>(offsets.pointer)};
    return rows.batch()->recorder->list([&, sizes = rows.sizes()](Index event) {
      auto const* const start = reinterpret_cast<Index const*>(starts.at(event));
      return start ? start + sizes.capacity_at(event) + 1 : nullptr;
    });
  }
}  // namespace sluice::detail

namespace sluice {
  void gather_rows(Launcher& launcher, DeviceSpan<Index const> const& indices, DeviceTable const& in,
                   DeviceTable const& out) {
    using namespace detail;
    auto const same_form = [](DeviceColumn const& a, DeviceColumn const& b) {
      return a.type == b.type && a.shape == b.shape;
    };
    if (!std::ranges::equal(in.columns, out.columns, same_form))
      throw Error("gather_rows needs two tables with the same columns");
    // Only the first launch needs to look for an overflow.
    auto fitting = indices.with_size(limited_to(indices.size(), out.size));
    auto const rows = capacity_of(in.size);
    for (std::size_t c = 0; c < in.columns.size(); ++c) {
      auto const& from = in.columns[c];
      auto const& to = out.columns[c];
      if (to.cells == from.cells && rows.largest() > 0 && capacity_of(out.size).largest() > 0)
        throw_in_place("gather_rows");
      auto const bytes = static_cast<Index>(size_of(from.type));
      if (from.shape == ColumnShape::scalar) {
        launcher.copy(DeviceSpan<std::byte>::at(to.cells, bytes), DeviceSpan<std::byte const>::at(from.cells, bytes));
        continue;
      }
      auto const gather_as = [&]<class Word>(Word) {
        gather_column<Word>(launcher, fitting, DeviceSpan<Word const>::at(from.cells, rows), to.cells);
      };
      if (from.shape == ColumnShape::links) {
        gather_links(launcher, fitting, PackedLinks<Index const>::handle(from.cells, rows, from.links),
                     PackedLinks<Index>::handle(to.cells, out.size, to.links));
      } else if (bytes == 1) {
        gather_as(std::uint8_t{});
      } else if (bytes == 2) {
        gather_as(std::uint16_t{});
      } else if (bytes == 4) {
        gather_as(std::uint32_t{});
      } else if (bytes == 8) {
        gather_as(std::uint64_t{});
      } else {
        gather_as(TextCell{});
      }
      fitting = fitting.with_size(Overflow::watched(fitting.size()));
    }
  }
}  // namespace sluice
