#include "HeterogeneousCore/Launch/interface/detail/BatchRecorder.h"

#include <cstring>

#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Kernel/interface/Team.h"

namespace sluice::detail {
  namespace {
    // Below this many rows in an event, the start of a vector loop for each costs more than the loop gains.
    constexpr Index most_mean_rows_for_flat_loop = 64;

    /// Narrow teams waste no threads on tiny events, but need to be many to fill a GPU.
    unsigned threads_per_team(Index teams, Index mean_rows, unsigned warp_threads) {
      if (mean_rows <= 16 && teams >= 4096) return 1;
      return mean_rows <= 256 && teams >= 256 ? warp_threads : block_threads;
    }
  }  // namespace

  void BatchRecorder::begin(Events events) {
    chosen_ = events;
    reason_ = nullptr;
    gather_guards();
    recorder_->once_ = this;
  }

  void BatchRecorder::give_up(char const* reason, bool lasts) {
    if (reason_) return;
    reason_ = reason;
    reason_lasts_ = lasts;
  }

  void BatchRecorder::launch(KernelInfo const& kernel, Extent size, void* row, LaunchShape const& shape,
                             std::optional<std::size_t> team_bytes) {
    auto const capacity = capacity_of(size);
    auto const* const offsets = capacity.offsets();
    auto const items = offsets ? offsets->total() : std::int64_t{events()} * checked_size(capacity.largest());
    if (items > max_index) give_up("a launch has too many elements for a whole batch", false);
    if (kernel.row_bytes > most_segmented_row_bytes) give_up("a kernel has too many arguments");
    if (reason_) return;
    if (recorder_->has_open_sizes()) recorder_->close_size(size);
    if (is_unwatched(size)) check_size(size, kernel);
    if (items == 0) return;
    recorder_->require_device_code(kernel);

    Segments segments{.work = static_cast<Index>(items),
                      .sizes = on_device(size),
                      .hints = offsets ? hints_for(*offsets) : nullptr,
                      .absent = chosen_.absent_on_device,
                      .guards = nullptr,
                      .events = events(),
                      .items = static_cast<Index>(items),
                      .team_threads = 1,
                      .is_flat = shape.is_aligned && offsets && !is_on_device(size) && !chosen_.absent_on_device &&
                                 items <= std::int64_t{events()} * most_mean_rows_for_flat_loop};
    if (team_bytes && !recorder_->immediate_) {
      auto const warp_threads = static_cast<unsigned>(recorder_->stream().device().warp_size());
      segments.team_threads = max(fewest_team_threads(*team_bytes, warp_threads),
                                  threads_per_team(segments.items, shape.mean_rows, warp_threads));
      segments.work = divide_up(segments.items, static_cast<Index>(block_threads / segments.team_threads));
    }
    std::memcpy(row, &segments, sizeof segments);
    auto const start = rows_.size();
    rows_.resize(start + divide_up<std::size_t>(kernel.row_bytes, sizeof(RowPiece)));
    std::memcpy(static_cast<void*>(&rows_[start]), row, kernel.row_bytes);
    commands_.push_back({&kernel, start});
  }

  void BatchRecorder::count_last_as_copy() {
    if (!reason_ && !commands_.empty()) commands_.back().is_copy = true;
  }

  void BatchRecorder::commit() {
    recorder_->once_ = nullptr;
    auto& counts = recorder_->account_->counts;
    for (auto const& command : commands_) {
      if (command.before) command.before();
      if (!command.kernel) continue;
      auto* const row = reinterpret_cast<Segments*>(&rows_[command.row]);
      row->guards = recorder_->guard_column_;
      row->is_flat &= !row->guards;
      if (!command.is_own) (command.is_copy ? counts.copies_recorded : counts.launches_recorded) += chosen_.count;
      recorder_->give(*command.kernel, row, command.is_copy);
    }
    abandon();
  }

  void BatchRecorder::abandon() noexcept {
    recorder_->once_ = nullptr;
    commands_.clear();
    rows_.clear();
  }

  void BatchRecorder::end_batch() noexcept {
    abandon();
    offsets_.clear();
    extents_.clear();
    cells_.clear();
  }
}  // namespace sluice::detail
