#include "plugins/IO/src/arrow/GroupWriter.h"

#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <mutex>
#include <ranges>

#include "plugins/IO/src/arrow/Files.h"
#include "plugins/IO/src/arrow/GroupShaper.h"
#include "plugins/IO/src/arrow/SinkStream.h"
#include "plugins/IO/src/files/OrderedTasks.h"
#include "plugins/IO/src/root/RootFiles.h"

namespace sluice::io {
  namespace {
    constexpr std::int64_t group_rows = 1 << 20;
    // Each thread holds a group, so they are small, unless that would leave too little for each column.
    constexpr std::int64_t least_group_bytes = 4 << 20;
    constexpr std::int64_t group_bytes_for_column = 64 << 10;
    constexpr std::int64_t most_group_bytes = 64 << 20;

    /// Strings whose memory is used again, since the first touch of a page is dear.
    class SpareStrings : public std::enable_shared_from_this<SpareStrings> {
     public:
      std::shared_ptr<arrow::Buffer> exchange(std::string& bytes) {
        std::string taken;
        if (std::scoped_lock const lock(mutex_); !spare_.empty()) {
          taken.swap(spare_.back());
          spare_.pop_back();
        }
        taken.swap(bytes);
        bytes.clear();
        return std::make_shared<Loan>(std::make_unique<std::string>(std::move(taken)), shared_from_this());
      }

     private:
      struct Loan final : arrow::Buffer {
        Loan(std::unique_ptr<std::string> held, std::shared_ptr<SpareStrings> lender)
            : Buffer(*held), bytes(std::move(held)), home(std::move(lender)) {}

        ~Loan() override {
          std::scoped_lock const lock(home->mutex_);
          home->spare_.push_back(std::move(*bytes));
        }

        std::unique_ptr<std::string> bytes;
        std::shared_ptr<SpareStrings> home;
      };

      std::mutex mutex_;
      std::vector<std::string> spare_;
    };

    class GroupWriter final : public ColumnarEncoder {
     public:
      GroupWriter(TableShape const& shape, EncoderTarget const& target)
          : shaper_(shape, target.format),
            first_list_(std::ranges::find(shape.columns, true, &StoredColumn::is_list) - shape.columns.begin()),
            group_bytes_(
                std::clamp(std::ssize(shape.columns) * group_bytes_for_column, least_group_bytes, most_group_bytes)) {
        auto const& schema = shaper_.schema();
        encoder_ = target.format == Format::parquet ? write_parquet(schema, target)
                   : target.format == Format::arrow
                       ? write_ipc(schema, target)
                       : write_root(schema, target.descriptor, target.root.tree, target.root.root_class);
      }

      void take(std::string& packed) override {
        arrow::io::BufferReader stream(spare_->exchange(packed));
        auto const events = checked(checked(arrow::ipc::RecordBatchStreamReader::Open(&stream))->Next());
        for (std::int64_t first = 0; first < events->num_rows();) {
          auto const fills = [&](std::int64_t end) { return is_full(size_with(*events, first, end)); };
          auto const last = events->num_rows();
          auto const end =
              fills(last) ? *std::ranges::partition_point(std::views::iota(first + 1, last + 1), std::not_fn(fills))
                          : last;
          size_ = size_with(*events, first, end);
          pieces_.push_back({events, first, end - first});
          if (is_full(size_)) end_group();
          first = end;
        }
      }

      void finish(std::string const& record) override {
        end_group();
        tasks_.finish();
        encoder_->finish(record);
      }

     private:
      struct Piece {
        std::shared_ptr<arrow::RecordBatch> events;
        std::int64_t first;
        std::int64_t count;
      };

      struct Size {
        std::int64_t rows = 0;
        std::int64_t bytes = 0;
      };

      bool is_full(Size size) const { return size.rows >= group_rows || size.bytes >= group_bytes_; }

      Size size_with(arrow::RecordBatch const& events, std::int64_t first, std::int64_t end) const {
        auto size = size_;
        auto const& columns = events.columns();
        for (auto const& column : columns) size.bytes += weight_of(*column, first, end);
        size.rows += first_list_ == columns.size()
                         ? end - first
                         : items_before(*columns[first_list_], end) - items_before(*columns[first_list_], first);
        return size;
      }

      void end_group() {
        if (pieces_.empty()) return;
        size_ = {};
        tasks_.add([this, pieces = std::exchange(pieces_, {})]() mutable -> OrderedTasks::Step {
          // Even one piece is copied, so that no byte of the file shows where the batches ended.
          arrow::ArrayVector columns(pieces.front().events->num_columns());
          for (int place = 0; auto& column : columns) {
            arrow::ArrayVector slices;
            for (auto const& [events, first, count] : pieces)
              slices.push_back(events->column(place)->Slice(first, count));
            column = in_column(shaper_.name_of(place), [&] { return concatenate(slices); });
            ++place;
          }
          pieces.clear();
          auto group = shaper_.shape(std::move(columns));
          return group->num_rows() > 0 ? encoder_->encode(std::move(group)) : [] {};
        });
      }

      GroupShaper shaper_;
      std::size_t first_list_;
      std::int64_t group_bytes_;
      std::shared_ptr<SpareStrings> spare_ = std::make_shared<SpareStrings>();
      std::vector<Piece> pieces_;
      Size size_;
      std::unique_ptr<GroupEncoder> encoder_;
      OrderedTasks tasks_;  ///< Last, so that it ends first.
    };
  }  // namespace

  void pack(std::span<StoredArray const> arrays, std::string& bytes) {
    arrow::FieldVector fields;
    std::int64_t weight = 0;
    for (auto const& array : arrays) {
      fields.push_back(arrow::field("", array->type()));
      weight += weight_of(*array, 0, array->length());
    }
    constexpr std::size_t bytes_to_describe_a_column = 1024;
    bytes.reserve(bytes.size() + weight + (arrays.size() + 1) * bytes_to_describe_a_column);
    auto const events = arrow::RecordBatch::Make(arrow::schema(std::move(fields)), arrays.front()->length(),
                                                 arrow::ArrayVector(arrays.begin(), arrays.end()));
    SinkStream stream([&](std::string_view more) { bytes += more; });
    stream.check_result(checked(arrow::ipc::MakeStreamWriter(&stream, events->schema()))->WriteRecordBatch(*events));
  }

  std::unique_ptr<ColumnarEncoder> write_groups(TableShape const& shape, EncoderTarget const& target) {
    return std::make_unique<GroupWriter>(shape, target);
  }
}  // namespace sluice::io
