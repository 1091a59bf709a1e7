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
        blocks_(paths_, schema, options.block_bytes) {}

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
        bool const has_run = run_ < block_->runs.size() && (!bad_line_ || block_->runs[run_].line <= bad_line_->line);
        has_run ? take_run() : leave_block();
        continue;
      }
      if (input_ == paths_.size() || interrupted()) return false;
      block_ = blocks_.next(deadline);
      if (!block_) return false;
      enter_block();
    }
    return true;
  }

  void EventReader::enter_block() {
    run_ = 0;
    file_.share_read = block_->share_read;
    bad_line_ = block_->bad_line;
    if (file_.block_line == 0 && block_->layout) {
      file_.block_line = block_->layout->data_line;
      if (!block_->layout->event_field) {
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

  void EventReader::take_run() {
    auto const& run = block_->runs[run_];
    auto const line = file_.block_line + run.line;
    if (progress_ == Progress::none) {
      if (!file_.numbers.insert(run.event)) {
        fail(line, fmt::format("event {} comes back after other events; sort the rows by event", run.event));
      }
      event_ = {.number = run.event, .input = input_, .line = line};
      progress_ = Progress::open;
    } else if (block_->layout->event_field && run.event != event_.number) {
      progress_ = Progress::whole;
      return;
    }
    ++run_;
    auto const rows = (run_ < block_->runs.size() ? block_->runs[run_].first_row : block_->rows) - run.first_row;
    pieces_.push_back({.block = block_, .block_row = run.first_row, .event_row = event_.rows, .rows = rows});
    event_.rows += rows;
    if (event_.rows > max_event_rows_) {
      fail(event_.line,
           fmt::format("event {} has more than {} rows, the limit for a table", event_.number, max_event_rows_));
    }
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
