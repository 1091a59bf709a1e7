#include "plugins/IO/src/arrow/PlainNumbers.h"

#include <arrow/buffer.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/encoding.h>
#include <parquet/file_reader.h>

#include <array>

#include "plugins/IO/src/arrow/Checked.h"
#include "plugins/IO/src/arrow/MemoryPool.h"

namespace sluice::io {
  namespace {
    constexpr Index batch_values = 4096;

    /// Goes through the data pages of a column, whose values Arrow decodes.
    template <class Physical>
    class PageDecoder {
     public:
      using Stored = typename Physical::c_type;

      PageDecoder(parquet::RowGroupReader& group, int column)
          : rows(group.metadata()->num_rows()),
            levels(group.metadata()->ColumnChunk(column)->num_values()),
            column_(group.metadata()->schema()->Column(column)),
            pages_(group.GetColumnPageReader(column)) {}

      bool has_lists() const { return column_->max_repetition_level() > 0; }

      /// Calls `take(parts)` for each page, which reads its values. False if that is, or if the column is damaged.
      template <class Take>
      bool for_each_page(Take take) {
        for (auto left = levels; left > 0;) {
          auto const page = pages_->NextPage();
          if (!page) return false;
          if (auto const* const entries = dynamic_cast<parquet::DictionaryPage const*>(page.get())) {
            if (!set_dictionary(*entries)) return false;
            continue;
          }
          auto const* const data = dynamic_cast<parquet::DataPage const*>(page.get());
          auto const parts = data ? PageParts::of(*data, *column_) : std::nullopt;
          if (!parts || parts->levels > left || !start(*parts, data->encoding()) || !take(*parts)) return false;
          left -= parts->levels;
        }
        return true;
      }

      /// False at an early end.
      template <class Value>
      bool read(Value* into, Index count) {
        if constexpr (sizeof(Value) == sizeof(Stored)) {
          return count == 0 || values_->Decode(reinterpret_cast<Stored*>(into), count) == count;
        } else {
          return read_in_batches(count, [&](std::span<Stored const> wide) {
            into = std::ranges::transform(wide, into, [](Stored value) { return static_cast<Value>(value); }).out;
          });
        }
      }

      template <class Take>
      bool read_in_batches(Index count, Take take) {
        for (; count > 0; count -= batch_values) {
          auto const batch = std::span(batch_).first(std::min(count, batch_values));
          if (!read(batch.data(), static_cast<Index>(batch.size()))) return false;
          take(batch);
        }
        return true;
      }

      std::int64_t rows;
      std::int64_t levels;

     private:
      using Encoding = parquet::Encoding;

      static bool is_by_dictionary(Encoding::type encoding) {
        return encoding == Encoding::PLAIN_DICTIONARY || encoding == Encoding::RLE_DICTIONARY;
      }

      bool set_dictionary(parquet::DictionaryPage const& page) {
        if (dictionary_ || (page.encoding() != Encoding::PLAIN && page.encoding() != Encoding::PLAIN_DICTIONARY))
          return false;
        if (page.num_values() < 0 || page.num_values() > page.size()) return false;
        auto const entries = parquet::MakeTypedDecoder<Physical>(Encoding::PLAIN, column_, memory_pool());
        entries->SetData(page.num_values(), page.data(), page.size());
        dictionary_ = parquet::MakeDictDecoder<Physical>(column_, memory_pool());
        dictionary_->SetDict(entries.get());
        return true;
      }

      bool start(PageParts const& parts, Encoding::type encoding) {
        if (!is_by_dictionary(encoding) && (!direct_ || direct_->encoding() != encoding))
          direct_ = parquet::MakeTypedDecoder<Physical>(encoding, column_, memory_pool());
        values_ = is_by_dictionary(encoding) ? dictionary_.get() : direct_.get();
        if (!values_) return false;
        values_->SetData(parts.levels, reinterpret_cast<std::uint8_t const*>(parts.values.data()),
                         static_cast<int>(parts.values.size()));
        return true;
      }

      parquet::ColumnDescriptor const* column_;
      std::unique_ptr<parquet::PageReader> pages_;
      std::unique_ptr<parquet::DictDecoder<Physical>> dictionary_;
      std::unique_ptr<parquet::TypedDecoder<Physical>> direct_;
      parquet::TypedDecoder<Physical>* values_ = nullptr;
      std::array<Stored, batch_values> batch_{};
    };

    /// Calls `action(decoder, value)` with a value of the column's width.
    template <class Result, class Action>
    std::optional<Result> with_decoder(parquet::RowGroupReader& group, int column, ColumnType type, Action action) {
      auto const& described = *group.metadata()->schema()->Column(column);
      auto const rows = group.metadata()->num_rows();
      if (described.max_repetition_level() > 1 || rows <= 0 || rows > INT32_MAX) return std::nullopt;
      auto const as = [&]<class Physical, class Value>(Physical, Value value) -> std::optional<Result> {
        if (described.physical_type() != Physical::type_num) return std::nullopt;
        PageDecoder<Physical> decoder(group, column);
        if (std::cmp_less(decoder.levels, rows) || decoder.levels > (decoder.has_lists() ? max_index : rows))
          return std::nullopt;
        return action(decoder, value);
      };
      using enum ColumnType;
      if (type == boolean) return as(parquet::BooleanType(), bool());
      if (type == int8 || type == uint8) return as(parquet::Int32Type(), std::int8_t());
      if (type == int16 || type == uint16) return as(parquet::Int32Type(), std::int16_t());
      if (type == int32 || type == uint32) return as(parquet::Int32Type(), std::int32_t());
      if (type == int64 || type == uint64) return as(parquet::Int64Type(), std::int64_t());
      if (type == float32) return as(parquet::FloatType(), float());
      return type == float64 ? as(parquet::DoubleType(), double()) : std::nullopt;
    }
  }  // namespace

  std::optional<Cells> read_plain_numbers(parquet::RowGroupReader& group, int column, ColumnType type,
                                          RowGroupLists& lists) {
    return with_decoder<Cells>(group, column, type, [&]<class Value>(auto& decoder, Value) -> std::optional<Cells> {
      std::shared_ptr const buffer =
          checked(arrow::AllocateBuffer(decoder.levels * std::int64_t{sizeof(Value)}, memory_pool()));
      auto* next = buffer->template mutable_data_as<Value>();
      Cells cells{.type = type, .values = next, .owner = buffer};
      std::vector<PageLists const*> pages;
      bool const is_whole = decoder.for_each_page([&](PageParts const& page) {
        if (decoder.has_lists() ? !pages.emplace_back(lists.of_page(page)) : !page.has_no_null()) return false;
        Index const count = decoder.has_lists() ? pages.back()->values : page.levels;
        return decoder.read(std::exchange(next, next + count), count);
      });
      if (!is_whole) return std::nullopt;
      if (!decoder.has_lists()) return cells;
      auto const offsets = lists.joined(pages);
      cells.offsets = *offsets;
      cells.owner = std::make_shared<std::pair<std::shared_ptr<void const>, RowGroupLists::Offsets>>(buffer, offsets);
      return std::ssize(*offsets) == decoder.rows + 1 && offsets->front() == 0 ? std::optional(cells) : std::nullopt;
    });
  }

  std::optional<Repeats> read_plain_repeats(parquet::RowGroupReader& group, int column, ColumnType type) {
    return with_decoder<Repeats>(
        group, column, type, [&]<class P, class Value>(PageDecoder<P>& decoder, Value) -> std::optional<Repeats> {
          if constexpr (sizeof(Value) >= sizeof(std::int32_t)) {
            RepeatFinder<Value> finder;
            auto const add_page = [&](PageParts const& page) {
              return page.has_no_null() && decoder.read_in_batches(page.levels, [&](auto batch) { finder.add(batch); });
            };
            if (!decoder.has_lists() && decoder.for_each_page(add_page)) return finder.finish(type);
          }
          return std::nullopt;
        });
  }
}  // namespace sluice::io
