#include "HeterogeneousCore/Table/interface/GatherRows.h"

#include <map>

#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    constexpr std::size_t columns_per_launch = 4;

    /// It points to the host, so the device only carries it along.
    struct TextCell {
      std::uint64_t words[2];
    };
    static_assert(sizeof(TextCell) == size_of(ColumnType::text));

    template <std::size_t, class T>
    using ForColumn = T;

    /// Each column is an argument of its own, so that it can be recorded once. `first_bytes` has a cell for each row
    /// of the input, so that an index is checked wherever views are.
    template <class Word, std::size_t... Columns>
    SLUICE_KERNEL void copy_row(Index i, View<Index const> indices, View<std::byte const> first_bytes,
                                ForColumn<Columns, void const*>... in, ForColumn<Columns, void*>... out) {
      auto const from = static_cast<Index>(&first_bytes[indices[i]] - first_bytes.data());
      ((static_cast<Word*>(out)[i] = static_cast<Word const*>(in)[from]), ...);
    }

    /// The columns of one launch, whose cells have one width. Where events are tiny, each argument costs as much as
    /// the copy, so the kernel has none to spare.
    struct ColumnPairs {
      template <class Word, std::size_t Count = 1>
      void copy(Launcher& launcher, DeviceSpan<Index const> const& indices) const {
        if constexpr (Count < columns_per_launch) {
          if (count > Count) return copy<Word, Count + 1>(launcher, indices);
        }
        launch<Word>(launcher, indices, std::make_index_sequence<Count>());
      }

      template <class Word, std::size_t... Columns>
      void launch(Launcher& launcher, DeviceSpan<Index const> const& indices, std::index_sequence<Columns...>) const {
        launcher.launch<copy_row<Word, Columns...>>(indices.size(), indices, in[0], in[Columns]..., out[Columns]...);
      }

      DeviceSpan<std::byte const> in[columns_per_launch];
      DeviceSpan<std::byte> out[columns_per_launch];
      std::size_t count = 0;
    };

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
    auto fitting = indices.with_size(limited_to(indices.size(), out.size));
    auto const rows = capacity_of(in.size);
    std::map<Index, ColumnPairs> by_width;
    auto const copy_pairs = [&](Index bytes) {
      auto const pairs = std::exchange(by_width[bytes], {});
      if (bytes == 1) pairs.copy<std::uint8_t>(launcher, fitting);
      if (bytes == 2) pairs.copy<std::uint16_t>(launcher, fitting);
      if (bytes == 4) pairs.copy<std::uint32_t>(launcher, fitting);
      if (bytes == 8) pairs.copy<std::uint64_t>(launcher, fitting);
      if (bytes == sizeof(TextCell)) pairs.copy<TextCell>(launcher, fitting);
      // Only the first launch needs to look for an overflow.
      fitting = fitting.with_size(Overflow::watched(fitting.size()));
    };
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
      if (from.shape == ColumnShape::links) {
        gather_links(launcher, fitting, PackedLinks<Index const>::handle(from.cells, rows, from.links),
                     PackedLinks<Index>::handle(to.cells, out.size, to.links));
        continue;
      }
      auto& pairs = by_width[bytes];
      pairs.in[pairs.count] = DeviceSpan<std::byte const>::at(from.cells, rows);
      pairs.out[pairs.count] = DeviceSpan<std::byte>::at(to.cells, capacity_of(fitting));
      if (++pairs.count == columns_per_launch) copy_pairs(bytes);
    }
    for (auto const& [bytes, pairs] : by_width) {
      if (pairs.count > 0) copy_pairs(bytes);
    }
  }
}  // namespace sluice
