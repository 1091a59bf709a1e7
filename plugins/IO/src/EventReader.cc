#include "plugins/IO/src/EventReader.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

namespace sluice::io {
  using detail::pipe_patience;

  EventReader::EventReader(std::vector<std::string> paths, Schema const& schema, ReadOptions options)
      : paths_(std::move(paths)),
        row_bytes_(row_bytes(schema)),
        max_event_rows_(options.max_event_rows),
        whole_files_(options.whole_files),
        blocks_(paths_, schema, options.block_bytes,
                {std::move(options.fields), std::move(options.untyped), !options.whole_files},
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
    if (paths_.size() == 1 && input_ == 0) return file_.share_read;
    return (static_cast<double>(input_) + file_.share_read.value_or(0)) / static_cast<double>(paths_.size());
  }

  bool EventReader::complete_event(Deadline deadline) {
    while (progress_ != Progress::whole) {
      if (block_) {
        bool const has_group =
            group_ < block_->groups.size() && (!bad_line_ || block_->groups[group_].line <= bad_line_->line);
        has_group ? take_group() : leave_block();
        continue;
      }
      if (input_ == paths_.size() || (!whole_files_ && interrupted())) return false;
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
      file_.block_line = block_->layout->data_line;
      if (!block_->layout->has_keys()) {
        event_ = {.number = input_, .input = input_, .line = file_.block_line};
        progress_ = Progress::open;
      }
    }
    for (auto const& [mark, text, line] : block_->sightings) {
      if (auto cause = file_.marks.note({.mark = mark, .text = text, .line = file_.block_line + line})) {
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
    pieces_.push_back({.block = block_, .block_row = group.first_row, .event_row = event_.rows, .rows = rows});
    event_.rows += rows;
    if (event_.rows > max_event_rows_) {
      fail(event_.line, fmt::format("{} has more than {} rows, the limit for a table", event_name(), max_event_rows_));
    }
  }

  void EventReader::start_event(Block::Group const& group) {
    auto const& layout = *block_->layout;
    key_ = group.key;
    event_ = {.run = layout.run_field ? std::optional(key_.run) : std::nullopt,
              .number = layout.event_field ? key_.event : input_,
              .input = input_,
              .line = file_.block_line + group.line};
    if (layout.event_field && !file_.events_by_run[key_.run].insert(key_.event)) {
      fail(event_.line, fmt::format("{} comes back after other events; sort the rows by {}", event_name(),
                                    event_.run ? "run and event" : "event"));
    }
    if (!layout.event_field && !file_.runs.insert(key_.run)) {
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
    if (auto const* const number = file_.marks.unconfirmed(block_->layout->separator)) {
      fail(number->line, fmt::format("{} may have a decimal comma or a thousands separator; "
                                     "write it with a decimal point, or without the comma",
                                     excerpt(number->text)));
    }
    if (progress_ == Progress::open) progress_ = Progress::whole;
    file_ = {};
    ++input_;
  }

  void EventReader::move_event_to(EventBatch& batch) {
    event_.first_piece = batch.pieces.size();
    event_.pieces = pieces_.size();
    batch.events.push_back(event_);
    std::ranges::move(pieces_, std::back_inserter(batch.pieces));
    pieces_.clear();
    progress_ = Progress::none;
  }

  void EventReader::fail(std::uint64_t line, std::string_view cause) const {
    throw Error("{}:{}: {}", detail::input_name(paths_[input_]), line, cause);
  }
}  // namespace sluice::io
