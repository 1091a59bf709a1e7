#include "plugins/IO/src/arrow/PlainNumbers.h"

#include <arrow/buffer.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <array>

#include "plugins/IO/src/arrow/Arrays.h"

namespace sluice::io {
  namespace {
    constexpr std::int64_t batch_rows = 4096;

    template <class Physical>
    class Decoder {
     public:
      using Value = typename Physical::c_type;

      Decoder(parquet::RowGroupReader& group, int column)
          : rows(group.metadata()->num_rows()),
            reader_(std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(group.Column(column))) {}

      /// Returns how many it has read, or 0 at a null or an early end.
      std::int64_t read_batch(std::int64_t done, Value* into) {
        std::int64_t values = 0;
        auto const read = reader_->ReadBatch(std::min(batch_rows, rows - done), levels_.data(), nullptr, into, &values);
        return values == read ? read : 0;
      }

      std::int64_t rows;

     private:
      std::shared_ptr<parquet::TypedColumnReader<Physical>> reader_;
      std::array<std::int16_t, batch_rows> levels_{};
    };

    template <class Result, class Action>
    std::optional<Result> with_decoder(parquet::RowGroupReader& group, int column, ColumnType type, Action action) {
      auto const& described = *group.metadata()->schema()->Column(column);
      auto const rows = group.metadata()->num_rows();
      if (described.max_repetition_level() > 0 || rows <= 0 || rows > INT32_MAX) return std::nullopt;
      auto const as = [&]<class Physical>(Physical) -> std::optional<Result> {
        if (described.physical_type() != Physical::type_num) return std::nullopt;
        Decoder<Physical> decoder(group, column);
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
      std::shared_ptr const buffer = checked(arrow::AllocateBuffer(decoder.rows * std::int64_t{sizeof(Value)}));
      for (std::int64_t done = 0, read = 0; done < decoder.rows; done += read) {
        read = decoder.read_batch(done, reinterpret_cast<Value*>(buffer->mutable_data()) + done);
        if (read == 0) return std::nullopt;
      }
      return Cells{.type = type, .values = buffer->data(), .owner = buffer};
    });
  }

  std::optional<Repeats> read_plain_repeats(parquet::RowGroupReader& group, int column, ColumnType type) {
    return with_decoder<Repeats>(group, column, type, [&]<class P>(Decoder<P>& decoder) -> std::optional<Repeats> {
      using Value = typename P::c_type;
      auto const values = std::make_shared<std::vector<Value>>();
      std::vector<std::size_t> starts;
      std::vector<Value> batch(batch_rows);
      for (std::int64_t done = 0, read = 0; done < decoder.rows; done += read) {
        read = decoder.read_batch(done, batch.data());
        if (read == 0) return std::nullopt;
        for_each_change(std::span<Value const>(batch).first(read), [&](std::size_t place) {
          if (!values->empty() && values->back() == batch[place]) return;
          values->push_back(batch[place]);
          starts.push_back(done + place);
        });
      }
      return Repeats{std::move(starts), {.type = type, .values = values->data(), .owner = values}};
    });
  }
}  // namespace sluice::io
