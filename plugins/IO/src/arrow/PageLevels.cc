#include "plugins/IO/src/arrow/PageLevels.h"

#include <parquet/column_page.h>
#include <parquet/schema.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace sluice::io {
  namespace {
    constexpr int group_levels = 8;
    constexpr int greatest_level = 15;

    /// Turns eight levels of up to four bits each into bytes.
    std::uint64_t spread_levels(std::uint64_t bits, int width) {
      auto const ones = [&](int levels) { return (std::uint64_t{1} << (levels * width)) - 1; };
      bits = (bits | bits << (32 - 4 * width)) & ones(4) * 0x1'0000'0001;
      bits = (bits | bits << (16 - 2 * width)) & ones(2) * 0x1'0001'0001'0001;
      return (bits | bits << (8 - width)) & ones(1) * 0x0101'0101'0101'0101;
    }

    /// Reads the head of a run: its length, and in the lowest bit whether it is packed. That is 0 at the end.
    std::uint64_t take_head(std::string_view runs, std::size_t& place) {
      std::uint64_t head = 0;
      for (int shift = 0; shift < 35 && place < runs.size(); shift += 7) {
        auto const byte = static_cast<std::uint8_t>(runs[place++]);
        head |= std::uint64_t{byte & 0x7FU} << shift;
        if (byte < 0x80) return head;
      }
      return 0;
    }

    /// Decodes Parquet's hybrid of repeated and bit-packed runs, to a byte for each level. Empty if they end early.
    std::vector<std::uint8_t> decoded_levels(std::string_view runs, int greatest, std::size_t count) {
      auto const width = static_cast<int>(std::bit_width(static_cast<unsigned>(greatest)));
      std::vector<std::uint8_t> levels(count + group_levels);
      // With room to load a whole word at any place.
      std::vector<std::uint8_t> padded(runs.size() + sizeof(std::uint64_t));
      std::ranges::copy(runs, padded.begin());
      std::size_t place = 0;
      for (std::size_t done = 0; done < count;) {
        auto const head = take_head(runs, place);
        bool const is_packed = head % 2 == 1;
        auto const length = std::min<std::uint64_t>(head / 2 * (is_packed ? group_levels : 1), count - done);
        auto const end = place + (is_packed ? (length * width + 7) / 8 : 1);
        if (length == 0 || end > runs.size()) return {};
        if (!is_packed) std::memset(&levels[done], padded[place], length);
        for (std::size_t i = 0; is_packed && i < length; i += group_levels, place += width) {
          std::uint32_t bits = 0;
          std::memcpy(&bits, &padded[place], sizeof bits);
          auto const bytes = spread_levels(bits & (~std::uint32_t{0} >> (32 - group_levels * width)), width);
          std::memcpy(&levels[done + i], &bytes, sizeof bytes);
        }
        place = end;
        done += length;
      }
      levels.resize(count);
      return levels;
    }

    Index count_level(std::vector<std::uint8_t> const& levels, int wanted) {
      // In 32 bits, of which a vector holds twice as many as `std::count` would have.
      Index count = 0;
      for (auto const level : levels) count += level == static_cast<std::uint8_t>(wanted) ? 1 : 0;
      return count;
    }

    /// Only a value can go on with a list, and only after another value.
    bool goes_on_from_nothing(std::vector<std::uint8_t> const& repeated, std::vector<std::uint8_t> const& defined,
                              int full) {
      std::uint8_t faults = 0;
      for (std::size_t i = 1; i < defined.size(); ++i)
        faults |=
            repeated[i] > (std::min(defined[i - 1], defined[i]) == static_cast<std::uint8_t>(full) ? 1 : 0) ? 1 : 0;
      return faults != 0;
    }

    std::optional<PageLists> lists_in(PageParts const& page) {
      auto const repeated = decoded_levels(page.repetitions, 1, page.levels);
      auto const defined = decoded_levels(page.definitions, page.full, page.levels);
      if (repeated.size() != defined.size() || goes_on_from_nothing(repeated, defined, page.full)) return std::nullopt;
      PageLists lists{std::vector<Index>(count_level(repeated, 0) + 1)};
      // Lengths vary at random, so this has no branch: each level writes the next start, and the last write counts.
      auto* start = lists.starts.data();
      Index values = 0;
      auto const full = page.full;
      for (std::size_t i = 0; i < defined.size(); ++i) {
        *start = values;
        start += repeated[i] == 0 ? 1 : 0;
        values += defined[i] == full ? 1 : 0;
      }
      lists.starts.pop_back();
      lists.values = values;
      return values + count_level(defined, page.empty) == page.levels ? std::optional(std::move(lists)) : std::nullopt;
    }
  }  // namespace

  std::optional<PageParts> PageParts::of(parquet::DataPage const& page, parquet::ColumnDescriptor const& column) {
    int const full = column.max_definition_level();
    bool const has_lists = column.max_repetition_level() > 0;
    PageParts parts{page.num_values(), full, full - 1, {}, {}, static_cast<std::string_view>(*page.buffer())};
    for (auto const* node = column.schema_node().get(); has_lists && !node->is_repeated(); node = node->parent())
      parts.empty -= node->is_optional() ? 1 : 0;
    auto& rest = parts.values;
    auto const take = [&](std::string_view& part, std::int32_t bytes) {
      if (bytes < 0 || std::cmp_greater(bytes, rest.size())) return false;
      part = rest.substr(0, bytes);
      rest.remove_prefix(bytes);
      return true;
    };
    auto const take_counted = [&](std::string_view& part, parquet::Encoding::type encoding) {
      std::int32_t bytes = 0;
      if (encoding != parquet::Encoding::RLE || !take(part, sizeof bytes)) return false;
      std::memcpy(&bytes, part.data(), sizeof bytes);
      return take(part, bytes);
    };
    bool is_whole = parts.levels >= 0 && full <= greatest_level;
    if (page.type() == parquet::PageType::DATA_PAGE_V2) {
      auto const& second = static_cast<parquet::DataPageV2 const&>(page);
      is_whole = is_whole && take(parts.repetitions, second.repetition_levels_byte_length()) &&
                 take(parts.definitions, second.definition_levels_byte_length());
    } else {
      auto const& first = static_cast<parquet::DataPageV1 const&>(page);
      is_whole = is_whole && (!has_lists || take_counted(parts.repetitions, first.repetition_level_encoding())) &&
                 (full == 0 || take_counted(parts.definitions, first.definition_level_encoding()));
    }
    return is_whole ? std::optional(parts) : std::nullopt;
  }

  bool PageParts::has_no_null() const {
    std::size_t place = 0;
    bool const is_one_run = take_head(definitions, place) == 2 * static_cast<std::uint64_t>(levels) &&
                            place < definitions.size() && definitions[place] == full;
    return full == 0 || is_one_run || count_level(decoded_levels(definitions, full, levels), full) == levels;
  }

  template <class Map, class Key, class Make>
  auto const& RowGroupLists::made_once(Map& all, Key const& key, Make make) {
    std::unique_lock lock(mutex_);
    auto& entry = all[key];
    lock.unlock();
    std::call_once(entry.flag, [&] { entry.value = make(); });
    return entry.value;
  }

  PageLists const* RowGroupLists::of_page(PageParts const& page) {
    std::tuple const key(page.levels, page.full, page.empty, std::string(page.repetitions),
                         std::string(page.definitions));
    auto const& lists = made_once(pages_, key, [&] { return lists_in(page); });
    return lists ? &*lists : nullptr;
  }

  RowGroupLists::Offsets RowGroupLists::joined(std::vector<PageLists const*> const& pages) {
    return made_once(columns_, pages, [&] {
      std::size_t rows = 0;
      for (auto const* const page : pages) rows += page->starts.size();
      auto offsets = std::make_shared<std::vector<Index>>(rows + 1);
      auto next = offsets->begin();
      Index values = 0;
      for (auto const* const page : pages) {
        next = std::ranges::transform(page->starts, next, [values](Index start) { return start + values; }).out;
        values += page->values;
      }
      *next = values;
      return offsets;
    });
  }
}  // namespace sluice::io
