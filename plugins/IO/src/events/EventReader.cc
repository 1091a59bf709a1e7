#include "plugins/IO/src/events/EventReader.h"

#include <algorithm>
#include <ranges>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "plugins/IO/src/columnar/ArrowBridge.h"
#include "plugins/IO/src/csv/EventStart.h"
#include "plugins/IO/src/events/ChunkQueue.h"

namespace sluice::io {
  namespace {
    std::vector<FileSlice> marked_slices(std::vector<std::string> const& paths, Shard shard,
                                         ReadOptions const& options) {
      auto slices = slices_of(paths, shard);
      for (auto& slice : slices)
        slice.is_in_dataset = !options.is_in_dataset.empty() && options.is_in_dataset[slice.input];
      return slices;
    }
  }  // namespace

  EventReader::EventReader(std::vector<std::string> const& paths, CutRules rules, ReadOptions options)
      : rules_(std::move(rules)),
        options_(std::move(options)),
        borders_(marked_slices(paths, {}, options_), rules_, options_.events_span_files),
        slices_(marked_slices(paths, options_.shard, options_)),
        own_slices_(slices_.size()),
        same_columns_(rules_.schema, options_.written, rules_.chunks != nullptr),
        blocks_(slices_, rules_, std::move(options_.first_file)) {
    std::span<Column const> rest = rules_.schema;
    for (auto const& table : rules_.tables.empty() ? std::vector<TableRule>{{rest.size()}} : rules_.tables) {
      row_bytes_.push_back(row_bytes(rest.first(table.columns)));
      rest = rest.subspan(table.columns);
    }
    keeps_blocks_apart_ = std::ranges::any_of(
        rules_.carried, [](CarriedColumn const& carried) { return arrow_bridge().has_dictionary(carried.column); });
  }

  EventBatch EventReader::read(std::size_t max_events, std::size_t max_bytes, bool may_block) {
    EventBatch batch;
    auto deadline = may_block ? Deadline::max() : std::chrono::steady_clock::now() + pipe_patience;
    max_events = std::max<std::size_t>(max_events, 1);
    try {
      for (std::size_t bytes = 0; !error_ && batch.size() < max_events && find_event(deadline);) {
        auto const before = batch.size();
        if (before == 0) deadline = std::chrono::steady_clock::now() + pipe_patience;
        bytes += move_to(batch, max_events - before, max_bytes - std::min(bytes, max_bytes));
        if (batch.size() == before) break;
      }
    } catch (Error const&) {
      error_ = std::current_exception();
    }
    if (error_ && batch.size() == 0) std::rethrow_exception(error_);
    return batch;
  }

  EventBatch EventReader::read_all(std::size_t max_events) {
    EventBatch batch;
    for (auto before = SIZE_MAX; batch.size() < max_events && batch.size() != before && find_event(Deadline::max());) {
      before = batch.size();
      move_to(batch, max_events - before, SIZE_MAX);
    }
    return batch;
  }

  std::optional<double> EventReader::progress() const {
    if (own_slices_ == 1 && slice_ == 0) return file_.share_read;
    if (slice_ >= own_slices_) return 1;
    return (static_cast<double>(slice_) + file_.share_read.value_or(0)) / static_cast<double>(own_slices_);
  }

  bool EventReader::find_event(Deadline deadline) {
    while (progress_ == Progress::none || progress_ == Progress::open || is_anothers_) {
      if (progress_ == Progress::whole) {
        EventBatch dropped;
        move_to(dropped, 1, 0);
        is_anothers_ = is_anothers_ && progress_ == Progress::open;
      } else if (progress_ == Progress::none && slice_ >= own_slices_) {
        slice_ = slices_.size();
        return false;
      } else if (!block_) {
        if (!next_block(deadline)) return false;
      } else if (!has_entered_) {
        if (border_) cross_border();
        if (progress_ != Progress::whole) enter_block();
      } else if (block_->layout && block_->layout->rows_are_events) {
        row_ < sound_rows() ? static_cast<void>(progress_ = Progress::rows) : leave_block();
      } else {
        bool const has_group =
            group_ < block_->groups.size() && (!bad_line_ || block_->groups[group_].line <= bad_line_->line);
        has_group ? take_group() : leave_block();
      }
    }
    return true;
  }

  bool EventReader::next_block(Deadline deadline) {
    if (rules_.layout.finds_events && interrupted()) return false;
    has_entered_ = false;
    if (slice_ < own_slices_) return (block_ = blocks_.next(deadline)) != nullptr;
    try {
      if (slice_ == slices_.size())
        beyond_ = cut_file(slices_.emplace_back(borders_.files()[slices_.back().input + 1]), rules_);
      block_ = beyond_->next().value_or(last_stretch()).parse();
    } catch (Error const&) {
      block_ = last_stretch(std::current_exception()).parse();
    }
    return true;
  }

  void EventReader::cross_border() {
    auto const& layout = block_->layout;
    bool const has_keys = layout && layout->event_field && !layout->rows_are_events;
    if (has_keys && block_->groups.empty() && !block_->bad_line && !block_->error) return;
    auto const& before = slices_[std::exchange(border_, std::nullopt).value_or(0)];
    // A shard that ends within a file may or may not have its last event.
    if (has_keys && !block_->groups.empty() && block_->groups.front().key == key_ &&
        (before.end == before.size || borders_.ends_with(before.input, key_)) &&
        borders_.goes_on(slices_[slice_].input, key_, has_begun_its_file_)) {
      file_.has_had_event = true;
      file_.events[{key_.run, key_.file, key_.block}].insert(key_.event);
    } else {
      progress_ = Progress::whole;
    }
  }

  void EventReader::enter_block() {
    has_entered_ = true;
    group_ = row_ = first_row_here_ = 0;
    file_.share_read = block_->share_read;
    bad_line_ = block_->bad_line;
    if (file_.block_line == 0 && block_->layout) {
      file_.layout = block_->layout;
      file_.block_line = block_->layout->data_line;
      same_columns_.require(slices_[slice_], *file_.layout);
      if (!block_->layout->has_keys()) {
        event_ = {identity_at({}, event_line_ = file_.block_line)};
        progress_ = Progress::open;
      }
    }
    require_same_kind_of_rows();
    for (auto const& [mark, text, line] : block_->mark_uses) {
      if (auto cause = file_.marks.note({.mark = mark, .text = text, .line = file_.block_line + line},
                                        [this](auto counted) { return line_in_file(counted); })) {
        if (!bad_line_ || line < bad_line_->line) bad_line_ = {.cause = std::move(*cause), .line = line};
        break;
      }
    }
  }

  /// The first rows of an input may not show that its rows are not events. That must not split an event.
  void EventReader::require_same_kind_of_rows() {
    bool const are_events = block_->layout && block_->layout->rows_are_events;
    if (block_->rows == 0 || (are_events ? !block_->numbers : block_->groups.empty()) || !block_->layout->event_field)
      return;
    auto const row_at = [&](std::size_t row, std::size_t group) -> LastRow {
      auto const input = slices_[slice_].input;
      if (are_events) return {input, block_->runs ? block_->runs[row] : 0, block_->numbers[row], true};
      return {input, block_->groups[group].key.run, block_->groups[group].key.event, false};
    };
    auto const first = row_at(0, 0);
    auto const before = std::exchange(last_row_, row_at(block_->rows - 1, block_->groups.size() - 1));
    bool const goes_on = before && before->event == first.event && before->run == first.run &&
                         (before->input == first.input || borders_.may_span(before->input));
    if (goes_on && before->is_event != are_events) {
      fail(file_.block_line,
           fmt::format("event {} goes on from the input before, but only one of the two seems to have an event in each "
                       "row; set source.rows_are_events",
                       first.event));
    }
    // Events that follow each other share a number only by rare chance.
    if (block_->layout->may_be_hits && 100 * (block_->repeats + (goes_on ? 1 : 0)) > block_->rows) {
      fail(file_.block_line + block_->first_row,
           "the table has lists, as if each row were an event, but from here on some rows have the event of the row "
           "before; set source.rows_are_events to false if those are one event, or else to true");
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
    auto const end = group_ + 1 < groups.size() ? groups[group_ + 1].first_row : block_->rows;
    auto const rows = std::min(end - row_, options_.split_event_rows - event_.rows);
    row_ += rows;
    event_.rows += rows;
    if (event_.rows > options_.max_event_rows) {
      fail(event_line_,
           fmt::format("{} has more than {} rows, the limit for a table", event_name(), options_.max_event_rows));
    }
    is_split_ = row_ < end;
    is_split_ ? static_cast<void>(progress_ = Progress::whole) : static_cast<void>(++group_);
  }

  EventId EventReader::identity_at(EventKey const& key, std::uint64_t line) const {
    auto const& layout = *block_->layout;
    auto const input = slices_[slice_].input;
    bool const has_lines = !layout.counts_rows && layout.bytes_not_counted == 0;
    return {.run = block_->implied_run.value_or(key.run),
            .number = layout.rows_are_events ? line - 1
                      : layout.event_field   ? key.event
                                             : block_->implied_event.value_or(input),
            .line = has_lines ? line : 0,
            .input = static_cast<std::uint32_t>(input),
            .has_run = layout.run_field || block_->implied_run,
            .has_file = layout.file_field.has_value(),
            .file = file_number(rules_.only_copies ? 0 : key.file, input, rules_.chunks ? 0 : borders_.files().size())};
  }

  void EventReader::start_event(Block::Group const& group) {
    auto const& layout = *block_->layout;
    auto const& slice = slices_[slice_];
    key_ = group.key;
    event_line_ = file_.block_line + group.line;
    event_ = {identity_at(key_, event_line_)};
    first_row_here_ = row_;
    has_begun_its_file_ = !std::exchange(file_.has_had_event, true) && slice.begin == 0;
    if (has_begun_its_file_ && layout.event_field && !std::exchange(has_had_event_, true) &&
        !options_.shard.is_whole()) {
      is_anothers_ = borders_.was_begun_before(slice.input, key_);
      has_begun_its_file_ = !is_anothers_;
    }
    has_had_event_ = true;
    progress_ = Progress::open;
    if (rules_.only_copies) return;
    if (layout.event_field && !file_.events[{key_.run, key_.file, key_.block}].insert(key_.event)) {
      fail(event_line_,
           fmt::format("{} comes back after other events; sort the rows by {}{}", event_name(),
                       layout.run_field ? "run and event" : "event",
                       layout.counts_rows ? ", or set source.rows_are_events if each row is an event" : ""));
    }
    if (!layout.event_field && !file_.runs.insert(key_.run)) {
      fail(event_line_,
           fmt::format("run {} comes back after other runs; sort the rows by run, or add a column 'event'", key_.run));
    }
  }

  std::string EventReader::event_name() const {
    return fmt::format("event {}{}", event_.id.number,
                       event_.id.has_run ? fmt::format(" of run {}", event_.id.run) : "");
  }

  void EventReader::leave_block() {
    if (bad_line_) fail(file_.block_line + bad_line_->line, bad_line_->cause);
    if (block_->error) std::rethrow_exception(block_->error);
    if (progress_ == Progress::open) earlier_rows_.add(block_, first_row_here_, row_ - first_row_here_);
    row_ = first_row_here_ = 0;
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
    if (progress_ == Progress::open) {
      bool const may_go_on = file_.layout && file_.layout->event_field && borders_.may_span(slices_[slice_].input);
      border_ = may_go_on ? std::optional(border_.value_or(slice_)) : std::nullopt;
      if (!may_go_on) progress_ = Progress::whole;
    }
    file_ = {};
    if (rules_.chunks && !block_->ends_chunks) {
      // One slice stands for each chunk in turn, since there may be no end of them.
      slices_[slice_].path = chunk_name(++slices_[slice_].input);
    } else {
      ++slice_;
    }
  }

  /// Where each row is an event: how many of the block's come before any fault.
  std::size_t EventReader::sound_rows() const {
    if (!bad_line_) return block_->rows;
    return std::min(block_->rows, bad_line_->line - std::min(bad_line_->line, block_->first_row));
  }

  /// Of the next rows of the block, which are events.
  std::size_t EventReader::bytes_of(std::size_t events) const {
    auto bytes = events * (block_->carried_bytes / block_->lines + sizeof(Index));
    for (std::size_t table = 0; table < row_bytes_.size(); ++table) {
      auto const offsets = block_->offsets[table];
      bytes += row_bytes_[table] * (offsets.empty() ? events : offsets[row_ + events] - offsets[row_]);
    }
    return bytes;
  }

  /// Whether the batch has no rows yet, or has them only in the block that has all of the next event's.
  bool EventReader::stays_in_one_block(EventBatch const& batch) const {
    if (batch.pieces.empty()) return true;
    auto const is_there = [&](EventBatch::Piece const& piece) { return piece.block == batch.pieces.front().block; };
    bool const has_rows_here = batch.rows_are_events || row_ > first_row_here_;
    return is_there(batch.pieces.back()) && std::ranges::all_of(earlier_rows_.pieces, is_there) &&
           (!has_rows_here || block_ == batch.pieces.front().block);
  }

  /// Moves what fits of the events that were found, and at least one into an empty batch. Returns their bytes.
  std::size_t EventReader::move_to(EventBatch& batch, std::size_t max_events, std::size_t max_bytes) {
    bool const is_first = batch.size() == 0;
    if (is_first) batch.rows_are_events = progress_ == Progress::rows;
    if (batch.rows_are_events != (progress_ == Progress::rows)) return 0;
    if (keeps_blocks_apart_ && !stays_in_one_block(batch)) return 0;
    if (batch.rows_are_events) {
      auto const counts = std::views::iota(std::size_t{1}, std::min(max_events, sound_rows() - row_) + 1);
      auto const fitting =
          std::ranges::partition_point(counts, [&](auto events) { return bytes_of(events) <= max_bytes; });
      auto const count = std::max<std::size_t>(fitting - counts.begin(), is_first ? 1 : 0);
      auto const bytes = bytes_of(count);
      batch.add(block_, row_, count, identity_at({}, file_.block_line + block_->first_row + row_));
      row_ += count;
      progress_ = Progress::none;
      return bytes;
    }
    auto const* const sample = earlier_rows_.pieces.empty() ? block_.get() : earlier_rows_.pieces.front().block.get();
    auto const carried_bytes = sample && sample->carried_bytes > 0 ? sample->carried_bytes / sample->lines : 0;
    auto const bytes = event_.rows * (row_bytes_.front() + carried_bytes);
    if (bytes > max_bytes && !is_first) return 0;
    event_.first_row = batch.units;
    batch.events.push_back(event_);
    for (auto const& piece : earlier_rows_.pieces) batch.add(piece.block, piece.in_block, piece.count);
    earlier_rows_.pieces.clear();
    batch.add(block_, first_row_here_, row_ - first_row_here_);
    first_row_here_ = row_;
    event_.rows = 0;
    progress_ = std::exchange(is_split_, false) ? Progress::open : Progress::none;
    return bytes;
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
