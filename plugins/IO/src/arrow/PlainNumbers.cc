#include "plugins/IO/src/arrow/PlainNumbers.h"

#include <arrow/buffer.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <array>

#include "plugins/IO/src/arrow/Checked.h"
#include "plugins/IO/src/arrow/MemoryPool.h"

namespace sluice::io {
  namespace {
    constexpr std::int64_t batch_rows = 4096;

    template <class Physical>
    class Decoder {
     public:
      using Value = typename Physical::c_type;

      Decoder(parquet::RowGroupReader& group, int column)
          : rows(group.metadata()->num_rows()),
            levels(group.metadata()->ColumnChunk(column)->num_values()),
            reader_(std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(group.Column(column))) {}

      bool has_lists() const { return reader_->descr()->max_repetition_level() > 0; }

      /// Returns how many it has read, or 0 at a null or an early end.
      std::int64_t read_batch(std::int64_t done, Value* into) {
        std::int64_t values = 0;
        auto const read =
            reader_->ReadBatch(std::min(batch_rows, rows - done), defined_.data(), nullptr, into, &values);
        return values == read ? read : 0;
      }

      /// `offsets` has room for a batch beyond the rows. False at a null or an early end.
      bool read_lists(Value* into, Index* offsets) {
        auto const full = reader_->descr()->max_definition_level();
        auto empty = static_cast<std::int16_t>(full - 1);
        for (auto const* node = reader_->descr()->schema_node().get(); !node->is_repeated(); node = node->parent())
          empty = static_cast<std::int16_t>(empty - (node->is_optional() ? 1 : 0));
        std::int64_t row = 0;
        Index items = 0;
        for (std::int64_t done = 0, read = 0; done < levels; done += read) {
          std::int64_t values = 0;
          read = reader_->ReadBatch(std::min(batch_rows, levels - done), defined_.data(), repeated_.data(),
                                    into + items, &values);
          auto const empty_lists = std::count(defined_.begin(), defined_.begin() + read, empty);
          if (read == 0 || values + empty_lists != read) return false;
          // Lengths vary at random, so this has no branch: each level writes the next start, and the last write counts.
          for (std::int64_t i = 0; i < read; ++i) {
            offsets[row] = items;
            row += repeated_[i] == 0 ? 1 : 0;
            items += defined_[i] == full ? 1 : 0;
          }
          if (row > rows) return false;
        }
        offsets[row] = items;
        return row == rows && offsets[0] == 0;
      }

      std::int64_t rows;
      std::int64_t levels;

     private:
      std::shared_ptr<parquet::TypedColumnReader<Physical>> reader_;
      std::array<std::int16_t, batch_rows> defined_{};
      std::array<std::int16_t, batch_rows> repeated_{};
    };

    template <class Result, class Action>
    std::optional<Result> with_decoder(parquet::RowGroupReader& group, int column, ColumnType type, Action action) {
      auto const& described = *group.metadata()->schema()->Column(column);
      auto const rows = group.metadata()->num_rows();
      if (described.max_repetition_level() > 1 || rows <= 0 || rows > INT32_MAX) return std::nullopt;
      auto const as = [&]<class Physical>(Physical) -> std::optional<Result> {
        if (described.physical_type() != Physical::type_num) return std::nullopt;
        Decoder<Physical> decoder(group, column);
        if (decoder.levels < rows || decoder.levels > max_index) return std::nullopt;
        return action(decoder);
      };
      if (type == ColumnType::int32 || type == ColumnType::uint32) return as(parquet::Int32Type());
      if (type == ColumnType::int64 || type == ColumnType::uint64) return as(parquet::Int64Type());
      if (type == ColumnType::float32) return as(parquet::FloatType());
      return type == ColumnType::float64 ? as(parquet::DoubleType()) : std::nullopt;
    }
  }  // namespace

  std::optional<Cells> read_plain_numbers(parquet::RowGroupReader& group, int column, ColumnType type) {
    return with_decoder<Cells>(group, column, type, [&]<class P>(Decoder<P>& decoder) -> std::optional<Cells> {
      using Value = typename P::c_type;
      auto const offset_count = decoder.has_lists() ? decoder.rows + batch_rows + 1 : 0;
      auto const value_bytes = decoder.levels * std::int64_t{sizeof(Value)};
      std::shared_ptr const buffer =
          checked(arrow::AllocateBuffer(value_bytes + offset_count * std::int64_t{sizeof(Index)}, memory_pool()));
      auto* const values = buffer->template mutable_data_as<Value>();
      Cells cells{.type = type, .values = values, .owner = buffer};
      if (decoder.has_lists()) {
        auto* const offsets = reinterpret_cast<Index*>(values + decoder.levels);
        cells.offsets = {offsets, offsets + decoder.rows + 1};
        return decoder.read_lists(values, offsets) ? std::optional(cells) : std::nullopt;
      }
      for (std::int64_t done = 0, read = 0; done < decoder.rows; done += read) {
        read = decoder.read_batch(done, values + done);
        if (read == 0) return std::nullopt;
      }
      return cells;
    });
  }

  std::optional<Repeats> read_plain_repeats(parquet::RowGroupReader& group, int column, ColumnType type) {
    return with_decoder<Repeats>(group, column, type, [&]<class P>(Decoder<P>& decoder) -> std::optional<Repeats> {
      using Value = typename P::c_type;
      if (decoder.has_lists()) return std::nullopt;
      RepeatFinder<Value> finder;
      std::vector<Value> batch(batch_rows);
      for (std::int64_t done = 0, read = 0; done < decoder.rows; done += read) {
        read = decoder.read_batch(done, batch.data());
        if (read == 0) return std::nullopt;
        finder.add(std::span(batch).first(read));
      }
      return finder.finish(type);
    });
  }
}  // namespace sluice::io
