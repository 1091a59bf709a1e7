#include <algorithm>
#include <filesystem>

#include "plugins/IO/src/columnar/ColumnPlan.h"
#include "plugins/IO/src/events/FileCutter.h"

namespace sluice::io {
  namespace {
    /// With this, one large chunk for each thread is read ahead.
    constexpr std::size_t greatest_weight = 8;

    struct RowPlace {
      std::size_t chunk = 0;
      std::size_t row = 0;

      bool operator==(RowPlace const&) const = default;
    };

    class ColumnarCutter final : public FileCutter {
     public:
      ColumnarCutter(FileSlice const& slice, CutRules const& rules)
          : plan_(std::make_shared<ColumnPlan>(slice.path, rules)), end_{plan_->file->chunks} {
        auto const chunk_bytes = std::filesystem::file_size(slice.path) / std::max<std::size_t>(end_.chunk, 1);
        weight_ = std::clamp<std::size_t>(chunk_bytes / rules.block_bytes, 1, greatest_weight);
        if (!slice.is_whole()) keep_to(slice);
        at_ = begin_;
      }

      std::optional<Stretch> next() override {
        if (is_anothers_) return last_stretch();
        auto const from = at_;
        auto const to = from.chunk == end_.chunk ? end_.row : SIZE_MAX;
        at_ = from.chunk == end_.chunk ? end_ : RowPlace{from.chunk + 1};
        bool const last = at_ == end_;
        auto const share = static_cast<double>(from.chunk + 1 - begin_.chunk) /
                           static_cast<double>(std::max(end_.chunk, from.chunk + 1) - begin_.chunk);
        auto const parse = [plan = plan_, from, to, last, share] {
          auto block = from.row < to ? plan->read(from.chunk, from.row, to) : std::make_shared<Block>();
          block->layout = plan->layout;
          block->share_read = share;
          block->last = last;
          return block;
        };
        return Stretch{parse, last, weight_};
      }

     private:
      void keep_to(FileSlice const& slice) {
        if (!plan_->layout->has_keys()) {
          is_anothers_ = !slice.has_middle();
          return;
        }
        std::vector<std::size_t> starts{0};
        for (std::size_t chunk = 0; chunk < end_.chunk; ++chunk)
          starts.push_back(starts.back() + plan_->file->rows_in(chunk));
        auto const start_after = [&](std::uint64_t offset) {
          auto const row = Shard{offset, slice.size}.begin(starts.back());
          std::size_t const chunk = std::ranges::upper_bound(starts, row) - starts.begin() - 1;
          RowPlace const place{chunk, row - starts[chunk]};
          return offset == 0 || plan_->layout->rows_are_events ? place : next_event(place);
        };
        begin_ = start_after(slice.begin);
        end_ = start_after(slice.end);
        plan_->layout->data_line += starts[begin_.chunk];
      }

      /// Where the first event after that row's starts.
      RowPlace next_event(RowPlace from) const {
        std::optional<EventKey> key;
        for (auto chunk = from.chunk; chunk < plan_->file->chunks; ++chunk) {
          auto const keys = plan_->read_keys(chunk);
          for (auto const& group : keys->groups) {
            if (chunk == from.chunk && group.line <= from.row) key = group.key;
            if (group.key != key && (chunk > from.chunk || group.line > from.row)) return {chunk, group.line};
          }
        }
        return {plan_->file->chunks};
      }

      std::shared_ptr<ColumnPlan> plan_;
      RowPlace begin_;
      RowPlace end_;
      RowPlace at_;
      std::size_t weight_ = 1;
      bool is_anothers_ = false;
    };
  }  // namespace

  std::unique_ptr<FileCutter> cut_columnar(FileSlice const& slice, CutRules const& rules) {
    return std::make_unique<ColumnarCutter>(slice, rules);
  }
}  // namespace sluice::io
