#include "HeterogeneousCore/Table/interface/GatherRows.h"

#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    constexpr int columns_per_launch = 16;

    struct ColumnPairs {
      void const* in[columns_per_launch];
      void* out[columns_per_launch];
      std::uint8_t cell_bytes[columns_per_launch];  ///< 0 where there is no column.
    };

    /// It points to the host, so the device only carries it along.
    struct TextCell {
      std::uint64_t words[2];
    };
    static_assert(sizeof(TextCell) == size_of(ColumnType::text));

    template <class Word>
    SLUICE_KERNEL void copy_cell(void const* in, Index from, void* out, Index to) {
      static_cast<Word*>(out)[to] = static_cast<Word const*>(in)[from];
    }

    /// `first_bytes` has a cell for each row of the input, so that an index is checked wherever views are.
    SLUICE_KERNEL void copy_row(Index i, View<Index const> indices, View<std::byte const> first_bytes,
                                ColumnPairs const& columns) {
      auto const from = static_cast<Index>(&first_bytes[indices[i]] - first_bytes.data());
      for (int c = 0; c < columns_per_launch; ++c) {
        auto const bytes = columns.cell_bytes[c];
        if (bytes == 1) copy_cell<std::uint8_t>(columns.in[c], from, columns.out[c], i);
        if (bytes == 2) copy_cell<std::uint16_t>(columns.in[c], from, columns.out[c], i);
        if (bytes == 4) copy_cell<std::uint32_t>(columns.in[c], from, columns.out[c], i);
        if (bytes == 8) copy_cell<std::uint64_t>(columns.in[c], from, columns.out[c], i);
        if (bytes == sizeof(TextCell)) copy_cell<TextCell>(columns.in[c], from, columns.out[c], i);
      }
    }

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

    template <class I>
    LinksHandle<I> links_of(RawColumn const& column, Index rows) {
      return PackedLinks<I>::at(column.cells, column.links).handle(rows);
    }

    void gather_links(Launcher& launcher, DeviceSpan<Index const> const& indices, LinksHandle<Index const> const& in,
                      LinksHandle<Index> const& out) {
      launcher.with_scratch([&] {
        auto const counts = launcher.scratch<Index>(indices.size());
        auto const starts = launcher.scratch<std::int64_t>(indices.size());
        auto const total = launcher.scalar<std::int64_t>();
        launcher.launch<count_links>(indices.size(), indices, in, counts);
        exclusive_scan(launcher, counts, starts, total);
        launcher.launch<copy_links>(out.offsets.capacity(), indices, in, starts, total, out,
                                    launcher.check("gather_rows has {} links, which is more than it has room for"));
      });
    }
  }  // namespace

  void gather_raw_rows(Launcher& launcher, DeviceSpan<Index const> const& indices, RawTable in, RawTable out) {
    auto const* const size = indices.size().device_pointer();
    if (!size && out.capacity < indices.capacity()) throw_size_mismatch(out.capacity, indices.capacity());
    DeviceSpan<Index const> const fitting(indices.device_pointer(), {min(indices.capacity(), out.capacity), size});

    ColumnPairs pairs{};
    int paired = 0;
    auto const copy_pairs = [&] {
      DeviceSpan<std::byte const> const first_bytes(static_cast<std::byte const*>(pairs.in[0]), in.capacity);
      launcher.launch<copy_row>(fitting.size(), fitting, first_bytes, std::exchange(pairs, {}));
      paired = 0;
    };
    for (std::size_t c = 0; c < in.columns.size(); ++c) {
      auto const& from = in.columns[c];
      auto* const to = const_cast<void*>(out.columns[c].cells);
      if (to == from.cells && in.capacity > 0 && out.capacity > 0) throw Error("gather_rows cannot work in place");
      if (from.shape == ColumnShape::links) {
        gather_links(launcher, fitting, links_of<Index const>(from, in.capacity),
                     links_of<Index>(out.columns[c], out.capacity));
      } else if (from.shape == ColumnShape::scalar) {
        auto const bytes = static_cast<Index>(from.cell_bytes);
        launcher.copy(DeviceSpan(static_cast<std::byte*>(to), bytes),
                      DeviceSpan(static_cast<std::byte const*>(from.cells), bytes));
      } else {
        pairs.in[paired] = from.cells;
        pairs.out[paired] = to;
        pairs.cell_bytes[paired] = static_cast<std::uint8_t>(from.cell_bytes);
        if (++paired == columns_per_launch) copy_pairs();
      }
    }
    if (paired > 0) copy_pairs();
  }
}  // namespace sluice::detail
