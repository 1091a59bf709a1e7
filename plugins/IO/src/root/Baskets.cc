#include "plugins/IO/src/root/Baskets.h"

#include <algorithm>
#include <numeric>

#include "plugins/IO/src/root/Compression.h"

namespace sluice::io::root {
  namespace {
    // Places in a basket's key. Names of any length lie between its first fields and its last ones.
    constexpr std::int64_t key_full_size_place = 6;
    constexpr std::int64_t key_length_place = 14;
    constexpr std::int64_t key_last_from_end = 5;
    constexpr std::int64_t shortest_basket_key = 25;

    [[noreturn]] void fail_on_basket(Extent const& extent) {
      throw Error("it is damaged: the basket from entry {} does not hold what its branch describes", extent.first);
    }

    Buffer flags_as_bits(arrow::Buffer const& flags) {
      auto bits = allocate((flags.size() + 7) / 8);
      auto* to = bits->mutable_data();
      auto const* from = flags.data();
      for (std::int64_t i = 0; i < flags.size(); i += 8) {
        std::uint64_t eight = 0;
        if (i + 8 <= flags.size()) {
          eight = load<std::uint64_t>(from + i);
        } else {
          std::memcpy(&eight, from + i, flags.size() - i);
        }
        // The sum sets the top bit of each byte that is not zero, and the product gathers those bits.
        constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
        auto const set = (((eight & low_bits) + low_bits) | eight) & ~low_bits;
        to[i / 8] = (set * 0x0002040810204081) >> 56;
      }
      return bits;
    }

    /// Goes on with the offsets from the first. False unless each entry has its header and whole items.
    template <class Stride>
    bool count_list_items(std::int64_t const* starts, std::int64_t rows, std::int64_t header, Stride stride,
                          std::int64_t* offsets) {
      std::uint64_t faults = 0;
      std::int64_t const before = offsets[0];
      for (std::int64_t row = 1, first = starts[0] + header; row <= rows; ++row, first += header) {
        auto const bytes = static_cast<std::uint64_t>(starts[row] - starts[row - 1] - header);
        faults |= bytes % stride | bytes >> 63;
        offsets[row] =
            before + static_cast<std::int64_t>(static_cast<std::uint64_t>(starts[row] - first) / stride & UINT32_MAX);
      }
      return faults == 0;
    }

    /// The usual strides are constants, for which a division is a shift.
    bool count_list_items(std::int64_t const* starts, std::int64_t rows, LeafLayout layout, std::int64_t* offsets) {
      auto const stride = static_cast<std::uint64_t>(layout.stride);
      if (stride > 8 || !std::has_single_bit(stride))
        return count_list_items(starts, rows, layout.header, stride, offsets);
      bool is_sound = false;
      with_width(layout.stride, [&]<class T>(T) {
        vectorised([&] {
          is_sound =
              count_list_items(starts, rows, layout.header, std::integral_constant<std::size_t, sizeof(T)>(), offsets);
        });
      });
      return is_sound;
    }

    /// Copies a column's part of adjacent items, and returns the place after the copy.
    std::uint8_t* copy_leaf_items(std::uint8_t const* from, std::int64_t items, LeafLayout const& layout,
                                  NumberShape const& shape, std::uint8_t* to) {
      auto const item_bytes = shape.per_item * shape.width;
      if (item_bytes == layout.stride) {
        copy_swapped(from, items * shape.per_item, shape.width, to);
      } else {
        for (std::int64_t i = 0; i < items; ++i) {
          copy_swapped(from + i * layout.stride + layout.offset, shape.per_item, shape.width, to + i * item_bytes);
        }
      }
      return to + items * item_bytes;
    }
  }  // namespace

  Baskets::Baskets(Storage const& storage, Source const& branch, std::int64_t begin, std::int64_t end)
      : rows_(end - begin) {
    for (auto const& extent : branch.covering(0, begin, end)) {
      auto const stored = storage.read(branch, extent);
      auto const* key = stored->data();
      if (stored->size() < shortest_basket_key || load_big<std::int32_t>(key) != stored->size()) fail_on_basket(extent);
      std::int64_t const key_bytes = load_big<std::int16_t>(key + key_length_place);
      if (key_bytes < shortest_basket_key || key_bytes > stored->size()) fail_on_basket(extent);
      auto const full_size = load_big<std::int32_t>(key + key_full_size_place);
      auto const entry_bytes = load_big<std::int32_t>(key + key_bytes - key_last_from_end) - key_bytes;
      if (entry_bytes < 0 || entry_bytes > full_size) fail_on_basket(extent);
      baskets_.push_back({extent, decompress(arrow::SliceBuffer(stored, key_bytes), full_size), entry_bytes, key_bytes,
                          std::max<std::int64_t>(begin - extent.first, 0), std::min(end - extent.first, extent.count)});
    }
  }

  std::vector<std::int64_t> Baskets::starts_in(Basket const& basket, LeafLayout const& layout,
                                               ReadCounts const& read_counts) {
    auto const entries = basket.extent.count;
    auto const table_bytes = basket.data->size() - basket.entry_bytes;
    if (table_bytes == 0 && read_counts) {
      auto starts = read_counts(basket.extent.first, basket.extent.first + entries);
      std::int64_t reached = 0;
      for (auto& each : starts) {
        if (each < 0 || each > basket.entry_bytes || reached > basket.entry_bytes) fail_on_basket(basket.extent);
        each = std::exchange(reached, reached + layout.header + each * layout.stride);
      }
      if (reached != basket.entry_bytes) fail_on_basket(basket.extent);
      starts.push_back(reached);
      return starts;
    }
    // The table is its own length, and then a number for each entry.
    if (table_bytes < (entries + 1) * 4) fail_on_basket(basket.extent);
    auto const* table = basket.data->data() + basket.entry_bytes + 4;
    std::vector<std::int64_t> starts(entries + 1);
    // With the feature kGenerateOffsetMap it holds a zero and then the sizes of the entries.
    bool const has_sizes = load_big<std::int32_t>(table) == 0;
    auto const origin = has_sizes ? 0 : basket.key_bytes;
    vectorised([=, into = starts.data()] {
      for (std::int64_t i = 0; i < entries; ++i) into[i] = load_big<std::int32_t>(table + 4 * i) - origin;
    });
    if (has_sizes) std::partial_sum(starts.begin(), starts.end(), starts.begin());
    starts.back() = basket.entry_bytes;
    return starts;
  }

  std::vector<std::int64_t> Baskets::find_lists(LeafLayout const& layout, ReadCounts const& read_counts,
                                                std::int64_t* offsets) const {
    std::vector<std::int64_t> firsts;
    *offsets = 0;
    for (auto const& basket : baskets_) {
      auto const starts = starts_in(basket, layout, read_counts);
      auto const rows = basket.to - basket.from;
      if (starts[basket.from] < 0 || starts[basket.to] > basket.entry_bytes ||
          !count_list_items(&starts[basket.from], rows, layout, offsets))
        fail_on_basket(basket.extent);
      offsets += rows;
      firsts.push_back(starts[basket.from]);
    }
    return firsts;
  }

  std::shared_ptr<arrow::ArrayData> Baskets::decode(std::shared_ptr<arrow::DataType> const& type,
                                                    LeafLayout const& layout, ReadCounts const& read_counts) const {
    NumberShape const shape(*type);
    if (layout.stride <= 0) throw Error("it is damaged: its items have no size");
    Buffer offsets;
    std::vector<std::int64_t> firsts;
    for (auto const& basket : baskets_) {
      // No allocation follows from a number of entries that the bytes do not bear out.
      auto const entries = basket.extent.count;
      if (!shape.is_list) {
        if (basket.entry_bytes != entries * layout.stride) fail_on_basket(basket.extent);
        firsts.push_back(basket.from * layout.stride);
      } else if (basket.data->size() < entries * 4) {
        starts_in(basket, layout, read_counts);
      }
    }
    if (shape.is_list) {
      offsets = allocate((rows_ + 1) * 8);
      firsts = find_lists(layout, read_counts, offsets->mutable_data_as<std::int64_t>());
    }
    auto const* lists = offsets ? offsets->data_as<std::int64_t>() : nullptr;
    auto const values = allocate((lists ? lists[rows_] : rows_) * shape.per_item * shape.width);
    auto* to = values->mutable_data();
    for (std::size_t i = 0; i < baskets_.size(); ++i) {
      auto const rows = baskets_[i].to - baskets_[i].from;
      auto const* from = baskets_[i].data->data() + firsts[i];
      if (lists && layout.header != 0) {
        for (std::int64_t row = 0; row < rows; ++row) {
          auto const items = lists[row + 1] - lists[row];
          to = copy_leaf_items(from + layout.header, items, layout, shape, to);
          from += layout.header + items * layout.stride;
        }
      } else {
        to = copy_leaf_items(from, lists ? lists[rows] - lists[0] : rows, layout, shape, to);
      }
      if (lists) lists += rows;
    }
    return number_array(type, rows_, offsets, shape.is_bool ? flags_as_bits(*values) : values);
  }
}  // namespace sluice::io::root
