#include "plugins/IO/src/root/Pages.h"

#include <arrow/util/bitmap_ops.h>

#include <algorithm>
#include <numeric>

#include "plugins/IO/src/root/Compression.h"

namespace sluice::io::root {
  namespace {
    struct Page {
      Buffer data;
      std::int64_t count;
      std::int64_t from, to;  ///< The elements that are wanted.
    };

    template <class T, std::size_t... byte>
    void join_split_bytes(Page const& page, std::int64_t from, std::int64_t to, T* __restrict out,
                          std::index_sequence<byte...>) {
      auto const* __restrict data = page.data->data();
      auto const count = page.count;
      for (auto i = from; i < to; ++i) out[i - from] = (... | (static_cast<T>(data[byte * count + i]) << 8 * byte));
    }

    template <class T>
    void decode_page(Page const& page, PageEncoding encoding, T* out) {
      auto const count = page.to - page.from;
      if (encoding == PageEncoding::plain) {
        std::memcpy(out, page.data->data() + page.from * sizeof(T), count * sizeof(T));
        return;
      }
      auto const bytes = std::make_index_sequence<sizeof(T)>();
      join_split_bytes(page, page.from, page.to, out, bytes);
      if (encoding == PageEncoding::zigzag) {
        for (std::int64_t i = 0; i < count; ++i) out[i] = (out[i] >> 1) ^ -(out[i] & 1);
      } else if (encoding == PageEncoding::delta) {
        std::vector<T> skipped(page.from);
        join_split_bytes(page, 0, page.from, skipped.data(), bytes);
        out[0] += std::accumulate(skipped.begin(), skipped.end(), T{});
        std::partial_sum(out, out + count, out);
      }
    }

    /// The elements of all ranges, one after the other, where an item has `per_item` of them.
    Buffer read_page_elements(Storage const& storage, PagedColumn const& column, std::span<ClusterRange const> items,
                              std::int64_t per_item) {
      std::vector<Page> pages;
      std::int64_t total = 0;
      for (auto const& range : items) {
        std::int64_t end = 0;
        if (__builtin_mul_overflow(range.end, per_item, &end)) throw Error("it is damaged: a list is too long");
        auto const begin = range.begin * per_item;
        for (auto const& extent : column.pages->covering(range.cluster, begin, end)) {
          pages.push_back({decompress(storage.read(*column.pages, extent), (extent.count * column.bits + 7) / 8),
                           extent.count, std::max<std::int64_t>(begin - extent.first, 0),
                           std::min(end - extent.first, extent.count)});
        }
        total += end - begin;
      }
      auto elements = allocate((total * column.bits + 7) / 8);
      if (column.bits == 1) std::memset(elements->mutable_data(), 0, elements->size());
      std::int64_t done = 0;
      for (auto const& page : pages) {
        if (column.bits == 1) {
          arrow::internal::CopyBitmap(page.data->data(), page.from, page.to - page.from, elements->mutable_data(),
                                      done);
        } else {
          with_width(column.bits / 8,
                     [&]<class T>(T) { decode_page(page, column.encoding, elements->mutable_data_as<T>() + done); });
        }
        done += page.to - page.from;
      }
      return elements;
    }
  }  // namespace

  std::vector<ClusterRange> cluster_ranges(std::span<std::int64_t const> clusters, std::int64_t begin,
                                           std::int64_t end) {
    std::vector<ClusterRange> ranges;
    for (auto each = std::ranges::upper_bound(clusters, begin) - 1; *each < end; ++each) {
      ranges.push_back({each - clusters.begin(), std::max(begin, *each) - *each, std::min(end, each[1]) - *each});
    }
    return ranges;
  }

  PagedLists read_lists(Storage const& storage, PagedColumn const& index, std::span<ClusterRange const> entries) {
    if (index.bits != 32 && index.bits != 64) throw Error("it is damaged: its offsets have {} bits", index.bits);
    // The index has the end of each list within its cluster, so the start of a range is the element before it.
    std::vector<ClusterRange> wanted(entries.begin(), entries.end());
    std::int64_t rows = 0;
    for (auto& range : wanted) {
      rows += range.end - range.begin;
      range.begin -= range.begin > 0;
    }
    auto const ends = read_page_elements(storage, index, wanted, 1);
    PagedLists lists{allocate((rows + 1) * 8), {}};
    with_width(index.bits / 8, [&]<class T>(T) {
      auto const* end = ends->data_as<T>();
      auto* offset = lists.offsets->mutable_data_as<std::uint64_t>();
      *offset = 0;
      for (auto const& range : entries) {
        std::uint64_t const first = range.begin > 0 ? *end++ : 0;
        auto const shift = *offset - first;
        auto last = first;
        bool is_sound = true;
        for (auto rest = range.end - range.begin; rest > 0; --rest) {
          is_sound &= *end >= last;
          last = *end++;
          *++offset = last + shift;
        }
        if (!is_sound || static_cast<std::int64_t>(last) < 0) throw Error("it is damaged: its offsets do not rise");
        lists.items.push_back({range.cluster, static_cast<std::int64_t>(first), static_cast<std::int64_t>(last)});
      }
    });
    return lists;
  }

  Buffer lengths_of(PagedLists const& lists, NumberShape const& shape) {
    auto const rows = lists.offsets->size() / 8 - 1;
    auto const* offsets = lists.offsets->data_as<std::uint64_t>();
    auto lengths = allocate(rows * shape.width);
    with_width(shape.width, [&]<class T>(T) {
      auto* to = lengths->mutable_data_as<T>();
      for (std::int64_t i = 0; i < rows; ++i) to[i] = static_cast<T>(offsets[i + 1] - offsets[i]);
    });
    return lengths;
  }

  Buffer read_numbers(Storage const& storage, PagedColumn const& column, NumberShape const& shape,
                      std::span<ClusterRange const> items) {
    if (column.bits != (shape.is_bool ? 1 : shape.width * 8)) {
      throw Error("it is damaged: its numbers have {} bits, unlike their type", column.bits);
    }
    return read_page_elements(storage, column, items, shape.per_item);
  }
}  // namespace sluice::io::root
