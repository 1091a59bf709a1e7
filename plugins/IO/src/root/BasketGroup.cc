#include "plugins/IO/src/root/BasketGroup.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/compute/cast.h>

#include <algorithm>
#include <ctime>

#include "plugins/IO/src/root/Compression.h"
#include "plugins/IO/src/root/RootOutput.h"

namespace sluice::io::root {
  namespace {
    constexpr std::int64_t largest_basket = 1 << 30;
    constexpr std::int64_t key_own_place = 18;
    constexpr std::int64_t key_bytes_without_names = 34 + 19;  // those of a TKey with 64-bit places, and of a TBasket
    constexpr std::int64_t top_directory_place = 100;
    constexpr std::size_t long_text_mark = 255;

    std::int64_t stored_text_bytes(std::string_view text) {
      return std::ssize(text) + (text.size() < long_text_mark ? 1 : 5);
    }

    std::uint8_t* store_root_text(std::uint8_t* to, std::string_view text) {
      *to++ = std::min(text.size(), long_text_mark);
      if (text.size() >= long_text_mark) to = store_big<std::uint32_t>(to, text.size());
      return std::ranges::copy(text, to).out;
    }

    std::uint32_t root_time_now() {
      auto const now = std::time(nullptr);
      std::tm time{};
      ::localtime_r(&now, &time);
      return static_cast<std::uint32_t>(time.tm_year - 95) << 26 | (time.tm_mon + 1) << 22 | time.tm_mday << 17 |
             time.tm_hour << 12 | time.tm_min << 6 | time.tm_sec;
    }

    struct BranchValues {
      std::shared_ptr<arrow::Array> values;
      std::int64_t const* offsets = nullptr;  ///< Of its lists. They need not start at 0.
    };

    BranchValues values_of_branch(Branch const& branch, arrow::ArrayVector const& columns) {
      auto member = branch.route.begin();
      BranchValues found{columns[*member++]};
      for (auto& array = found.values; array->num_fields() > 0;) {
        if (array->type_id() == arrow::Type::STRUCT) {
          array = static_cast<arrow::StructArray const&>(*array).field(*member++);
          continue;
        }
        if (array->type_id() == arrow::Type::LARGE_LIST) found.offsets = array->data()->GetValues<std::int64_t>(1);
        array = items_of(*array);
      }
      return found;
    }

    /// Gives each counter the lengths of its lists, which must agree with each other and with the table's own counts.
    void count_branch_lists(std::span<Branch const> branches, std::int64_t rows, std::vector<BranchValues>& all) {
      std::vector<std::string const*> witnesses(branches.size());
      for (std::size_t i = 0; i < branches.size(); ++i) {
        auto const counter = branches[i].counter;
        if (counter < 0) continue;
        auto const* offsets = all[i].offsets;
        auto& counts = all[counter].values;
        if (!witnesses[counter] && counts) {
          witnesses[counter] = &branches[counter].column;
          counts = checked(arrow::compute::Cast(*counts, arrow::int64(), arrow::compute::CastOptions::Unsafe()));
        } else if (!witnesses[counter]) {
          witnesses[counter] = &branches[i].column;
          auto const lengths = allocate(rows * 8);
          std::transform(offsets + 1, offsets + rows + 1, offsets, lengths->mutable_data_as<std::int64_t>(),
                         std::minus());
          counts = std::make_shared<arrow::Int64Array>(rows, lengths);
        }
        auto const* expected = counts->data()->GetValues<std::int64_t>(1);
        for (std::int64_t row = 0; row < rows; ++row) {
          if (offsets[row + 1] - offsets[row] == expected[row]) continue;
          throw Error(
              "column '{}' has {} values in an entry for which column '{}' gives {}, but the branch '{}' would count "
              "for both; rename one, or leave one out",
              branches[i].column, offsets[row + 1] - offsets[row], *witnesses[counter], expected[row],
              branches[counter].name);
        }
      }
    }

    /// What a basket holds before it is compressed.
    struct BasketContent {
      BasketContent(Branch const& branch, std::int64_t rows, std::int64_t value_bytes, bool has_starts)
          : entry_bytes(value_bytes) {
        auto const size = value_bytes + (has_starts ? (rows + 2) * 4 : 0);
        if (size > largest_basket) {
          throw Error(
              "column '{}' has over 1 GiB in one group of entries, which is too much for a TTree; set root_class to "
              "RNTuple",
              branch.column);
        }
        data = allocate(size);
      }

      /// Writes the table that follows the entries. ROOT gives it room for one more than there are.
      template <class StartOf>
      void store_starts(std::int64_t rows, StartOf start_of) {
        auto* to = store_big<std::uint32_t>(data->mutable_data() + entry_bytes, rows + 1);
        for (std::int64_t row = 0; row < rows; ++row) to = store_big<std::uint32_t>(to, start_of(row));
        store_big<std::uint32_t>(to, 0);
      }

      Buffer data;
      std::int64_t entry_bytes;
      std::int64_t longest = 0;
    };

    BasketContent counts_content(Branch const& branch, arrow::Array const& counts) {
      BasketContent content(branch, counts.length(), counts.length() * 4, false);
      auto* to = content.data->mutable_data();
      for (auto const count : std::span(counts.data()->GetValues<std::int64_t>(1), counts.length())) {
        to = store_big<std::uint32_t>(to, count);
        content.longest = std::max(content.longest, count);
      }
      return content;
    }

    BasketContent text_content(Branch const& branch, arrow::LargeBinaryArray const& texts, std::int64_t key_bytes) {
      auto const rows = texts.length();
      std::vector<std::int64_t> starts{0};
      for (std::int64_t row = 0; row < rows; ++row)
        starts.push_back(starts.back() + stored_text_bytes(texts.GetView(row)));
      BasketContent content(branch, rows, starts.back(), true);
      for (std::int64_t row = 0; row < rows; ++row) {
        store_root_text(content.data->mutable_data() + starts[row], texts.GetView(row));
        content.longest = std::max(content.longest, texts.value_length(row));
      }
      content.store_starts(rows, [&](std::int64_t row) { return key_bytes + starts[row]; });
      return content;
    }

    BasketContent numbers_content(Branch const& branch, BranchValues const& found, std::int64_t rows,
                                  std::int64_t key_bytes) {
      auto const& values = *found.values;
      auto const count = values.length();
      bool const is_bool = values.type_id() == arrow::Type::BOOL;
      std::int64_t const width = is_bool ? 1 : values.type()->byte_width();
      BasketContent content(branch, rows, count * width, found.offsets != nullptr);
      auto* to = content.data->mutable_data();
      if (is_bool) {
        for (std::int64_t i = 0; i < count; ++i) to[i] = static_cast<arrow::BooleanArray const&>(values).Value(i);
      } else if (count > 0) {
        copy_swapped(values.data()->GetValues<std::uint8_t>(1, values.offset() * width), count, width, to);
      }
      if (auto const* offsets = found.offsets) {
        auto item_bytes = width;
        for (auto const size : branch.shape) item_bytes *= size;
        content.store_starts(rows,
                             [=](std::int64_t row) { return key_bytes + (offsets[row] - offsets[0]) * item_bytes; });
      }
      return content;
    }
  }  // namespace

  BasketGroup::BasketGroup(std::span<Branch const> branches, arrow::ArrayVector const& columns, std::string const& tree)
      : rows(columns[0]->length()) {
    std::vector<BranchValues> all;
    for (auto const& branch : branches) {
      all.push_back(branch.route.empty() ? BranchValues() : values_of_branch(branch, columns));
    }
    count_branch_lists(branches, rows, all);
    auto const time = root_time_now();
    for (std::size_t i = 0; i < branches.size(); ++i) {
      auto const& branch = branches[i];
      auto const& values = *all[i].values;
      std::array<std::string_view, 3> const names{"TBasket", branch.name, tree};
      auto key_bytes = key_bytes_without_names;
      for (auto const name : names) key_bytes += stored_text_bytes(name);
      auto const content = branch.is_counter ? counts_content(branch, values)
                           : arrow::is_base_binary_like(values.type_id())
                               ? text_content(branch, static_cast<arrow::LargeBinaryArray const&>(values), key_bytes)
                               : numbers_content(branch, all[i], rows, key_bytes);
      auto const start = std::ssize(bytes);
      auto const size = content.data->size();
      bytes.resize(start + key_bytes);
      append_compressed(Bytes(content.data->data(), size), bytes);
      baskets.push_back({start, std::ssize(bytes) - start, key_bytes + size, content.longest});

      auto* to = store_big<std::uint32_t>(bytes.data() + start, baskets.back().stored_bytes);
      to = store_big<std::uint16_t>(to, 1004);  // the version of TKey with 64-bit places
      to = store_big<std::uint32_t>(to, size);
      to = store_big(to, time);
      to = store_big<std::uint16_t>(to, key_bytes);
      to = store_big<std::uint16_t>(to, 0);  // the cycle
      to = store_big<std::int64_t>(to, 0);   // its own place
      to = store_big(to, top_directory_place);
      for (auto const name : names) to = store_root_text(to, name);
      to = store_big<std::uint16_t>(to, 3);  // the version of TBasket
      to = store_big<std::uint32_t>(to, key_bytes + size);
      // The length of the table of starts, or else the size of every entry.
      to = store_big<std::uint32_t>(to, size > content.entry_bytes ? rows + 1 : size / rows);
      to = store_big<std::uint32_t>(to, rows);
      to = store_big<std::uint32_t>(to, key_bytes + content.entry_bytes);
      *to = 0;  // the entries are not part of the key
    }
  }

  void BasketGroup::move_to(std::int64_t place) {
    for (auto const& basket : baskets) store_big(bytes.data() + basket.start + key_own_place, place + basket.start);
  }
}  // namespace sluice::io::root
