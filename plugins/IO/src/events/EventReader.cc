#include "plugins/IO/src/events/EventReader.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "plugins/IO/src/csv/EventStart.h"

namespace sluice::io {
  EventReader::EventReader(std::vector<std::string> const& paths, Schema const& schema, ReadOptions options)
      : slices_(slices_of(paths, options.shard)),
        row_bytes_(row_bytes(schema)),
        max_event_rows_(options.max_event_rows),
        whole_files_(options.whole_files),
        blocks_(
            slices_,
            {schema,
             options.block_bytes,
             {std::move(options.fields), std::move(options.untyped), !options.whole_files, std::move(options.renames),
              std::move(options.tree), std::move(options.encoding), std::move(options.nulls)}},
            std::move(options.first_file)) {}

  EventBatch EventReader::read(std::size_t max_events, std::size_t max_bytes, bool may_block) {
    EventBatch batch;
    auto deadline = may_block ? Deadline::max() : std::chrono::steady_clock::now() + pipe_patience;
    std::size_t bytes = 0;
    try {
      while (!error_ && batch.events.size() < std::max<std::size_t>(max_events, 1) && complete_event(deadline)) {
        bytes += event_.rows * row_bytes_;
        if (batch.events.empty()) {
          deadline = std::chrono::steady_clock::now() + pipe_patience;
        } else if (bytes > max_bytes) {
          break;
        }
        move_event_to(batch);
      }
    } catch (Error const&) {
      error_ = std::current_exception();
    }
    if (error_ && batch.events.empty()) std::rethrow_exception(error_);
    return batch;
  }

  EventBatch EventReader::read_all(std::size_t max_events) {
    EventBatch batch;
    while (batch.events.size() < max_events && complete_event(Deadline::max())) move_event_to(batch);
    return batch;
  }

  std::optional<double> EventReader::progress() const {
    if (slices_.size() == 1 && slice_ == 0) return file_.share_read;
    if (slices_.empty()) return 1;
    return (static_cast<double>(slice_) + file_.share_read.value_or(0)) / static_cast<double>(slices_.size());
  }

  bool EventReader::complete_event(Deadline deadline) {
    while (progress_ != Progress::whole) {
      if (block_) {
        bool const has_group =
            group_ < block_->groups.size() && (!bad_line_ || block_->groups[group_].line <= bad_line_->line);
        has_group ? take_group() : leave_block();
        continue;
      }
      if (slice_ == slices_.size() || (!whole_files_ && interrupted())) return false;
      block_ = blocks_.next(deadline);
      if (!block_) return false;
      enter_block();
    }
    return true;
  }

  void EventReader::enter_block() {
    group_ = 0;
    file_.share_read = block_->share_read;
    bad_line_ = block_->bad_line;
    if (file_.block_line == 0 && block_->layout) {
      file_.layout = block_->layout;
      has_lines_ = !file_.layout->counts_rows && file_.layout->bytes_not_counted == 0;
      file_.block_line = block_->layout->data_line;
      if (!block_->layout->has_keys()) {
        event_ = {.number = slices_[slice_].input, .input = slices_[slice_].input, .line = file_.block_line};
        progress_ = Progress::open;
      }
    }
    for (auto const& [mark, text, line] : block_->mark_uses) {
      if (auto cause = file_.marks.note({.mark = mark, .text = text, .line = file_.block_line + line},
                                        [this](auto counted) { return line_in_file(counted); })) {
        if (!bad_line_ || line < bad_line_->line) bad_line_ = {.cause = std::move(*cause), .line = line};
        break;
      }
    }
  }

  void EventReader::take_group() {
    auto const& groups = block_->groups;
    auto const& group = groups[group_];
    if (progress_ == Progress::none) {
      start_event(group);
    } else if (block_->layout->has_keys() && group.key != key_) {
      progress_ = Progress::whole;
      return;
    }
    ++group_;
    auto const rows = (group_ < groups.size() ? groups[group_].first_row : block_->rows) - group.first_row;
    if (rows > 0)
      pieces_.push_back({.block = block_, .block_row = group.first_row, .event_row = event_.rows, .rows = rows});
    event_.rows += rows;
    if (event_.rows > max_event_rows_) {
      fail(event_.line, fmt::format("{} has more than {} rows, the limit for a table", event_name(), max_event_rows_));
    }
    if (block_->layout->rows_are_events && (!bad_line_ || group.line < bad_line_->line)) progress_ = Progress::whole;
  }

  void EventReader::start_event(Block::Group const& group) {
    auto const& layout = *block_->layout;
    key_ = group.key;
    auto const input = slices_[slice_].input;
    auto const line = file_.block_line + group.line;
    event_ = {.run = layout.run_field ? std::optional(key_.run) : std::nullopt,
              .number = layout.event_field       ? key_.event
                        : layout.rows_are_events ? line - 1
                                                 : input,
              .input = input,
              .line = line};
    if (layout.event_field && !file_.events_by_run[key_.run].insert(key_.event)) {
      if (layout.rows_are_events) fail(line, fmt::format("{} has a row already", event_name()));
      fail(event_.line, fmt::format("{} comes back after other events; sort the rows by {}", event_name(),
                                    event_.run ? "run and event" : "event"));
    }
    if (!layout.event_field && !layout.rows_are_events && !file_.runs.insert(key_.run)) {
      fail(event_.line,
           fmt::format("run {} comes back after other runs; sort the rows by run, or add a column 'event'", key_.run));
    }
    progress_ = Progress::open;
  }

  std::string EventReader::event_name() const {
    return fmt::format("event {}{}", event_.number, event_.run ? fmt::format(" of run {}", *event_.run) : "");
  }

  void EventReader::leave_block() {
    if (bad_line_) fail(file_.block_line + bad_line_->line, bad_line_->cause);
    if (block_->error) std::rethrow_exception(block_->error);
    file_.block_line += block_->lines;
    if (block_->last) leave_file();
    block_.reset();
  }

  void EventReader::leave_file() {
    auto const* const number = file_.marks.unconfirmed(file_.layout ? file_.layout->separator : ',');
    if (number && !(file_.layout && file_.layout->top_has_decimal_commas)) {
      fail(number->line, fmt::format("{} may have a decimal comma or a thousands separator; "
                                     "write it with a decimal point, or without the comma",
                                     excerpt(number->text)));
    }
    if (progress_ == Progress::open) progress_ = Progress::whole;
    file_ = {};
    ++slice_;
  }

  void EventReader::move_event_to(EventBatch& batch) {
    if (!has_lines_) event_.line = 0;
    event_.first_piece = batch.pieces.size();
    event_.pieces = pieces_.size();
    batch.events.push_back(event_);
    std::ranges::move(pieces_, std::back_inserter(batch.pieces));
    pieces_.clear();
    progress_ = Progress::none;
  }

  std::uint64_t EventReader::line_in_file(std::uint64_t line) const {
    auto const before = file_.layout ? file_.layout->bytes_not_counted : 0;
    return before == 0 ? line : line + count_lines_before(slices_[slice_].path, before);
  }

  void EventReader::fail(std::uint64_t line, std::string_view cause) const {
    auto const name = input_name(slices_[slice_].path);
    if (file_.layout && file_.layout->counts_rows) throw Error("{}: {}", at_row(name, line - 1), cause);
    throw Error("{}:{}: {}", name, line_in_file(line), cause);
  }
}  // namespace sluice::io
