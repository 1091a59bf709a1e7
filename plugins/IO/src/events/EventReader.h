#pragma once

#include <cstdint>
#include <exception>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plugins/IO/src/csv/DecimalMarks.h"
#include "plugins/IO/src/events/EventBatch.h"
#include "plugins/IO/src/events/EventNumbers.h"
#include "plugins/IO/src/events/FileBorders.h"
#include "plugins/IO/src/events/ReadAhead.h"
#include "plugins/IO/src/events/SameColumns.h"

namespace sluice::io {
  struct ReadOptions {
    std::size_t max_event_rows = std::numeric_limits<std::int32_t>::max();
    /// A longer event comes as several of the same identity, which bounds the memory of a job that only writes rows.
    std::size_t split_event_rows = SIZE_MAX;
    Shard shard = {};
    std::vector<bool> is_in_dataset = {};  ///< As in `FileSlice`, by input.
    std::optional<bool> events_span_files = std::nullopt;
    std::vector<std::string> written = {};  ///< As for `SameColumns`.
    /// If that is open already.
    std::shared_ptr<InputFile> first_file = nullptr;
  };

  /// Reads files as a stream of events. Its own work is a few steps for each event and none for each row, and where
  /// each row is an event, none for each event.
  ///
  /// Unless the rules have it find events, each file is one, and is read to its end in spite of an interrupt.
  class EventReader {
   public:
    EventReader(std::vector<std::string> const& paths, CutRules rules, ReadOptions options = {});

    /// The next events: at least one, or none at the end, after an interrupt, or if a pipe is quiet and not
    /// `may_block`. Fewer than the limits allow come when a pipe falls quiet. Throws only once all events before the
    /// fault have been returned.
    EventBatch read(std::size_t max_events, std::size_t max_bytes, bool may_block = true);

    bool at_end() const { return slice_ == slices_.size() && progress_ == Progress::none; }

    /// All events up to `max_events` that can share a batch, however long a pipe takes. Throws at any fault among them.
    EventBatch read_all(std::size_t max_events);

    /// The share of the input that has been read, with all files counting alike. Unknown for a single pipe.
    std::optional<double> progress() const;

   private:
    /// What is known about the file being read.
    struct File {
      std::uint64_t block_line = 0;  ///< Where the current block starts; 0 before the first.
      std::shared_ptr<Layout const> layout;
      std::optional<double> share_read;
      bool has_had_event = false;
      std::map<std::array<std::uint64_t, 3>, EventNumbers> events;  ///< By the rest of their key.
      EventNumbers runs;                                            ///< Only without a column of events.
      DecimalMarks marks;
    };

    /// The last row of the blocks that have been entered.
    struct LastRow {
      std::size_t input;
      std::uint64_t run;
      std::uint64_t event;
      bool is_event;
    };

    /// `rows` says that the next rows of the block are events.
    enum class Progress : std::uint8_t { none, open, whole, rows };

    bool find_event(Deadline deadline);
    bool next_block(Deadline deadline);
    void cross_border();
    void enter_block();
    void require_same_kind_of_rows();
    void take_group();
    void start_event(Block::Group const& group);
    EventId identity_at(EventKey const& key, std::uint64_t line) const;
    std::string event_name() const;
    void leave_block();
    void leave_file();
    std::size_t sound_rows() const;
    std::size_t bytes_of(std::size_t events) const;
    bool stays_in_one_block(EventBatch const& batch) const;
    std::size_t move_to(EventBatch& batch, std::size_t max_events, std::size_t max_bytes);
    std::uint64_t line_in_file(std::uint64_t line) const;
    [[noreturn]] void fail(std::uint64_t line, std::string_view cause) const;

    CutRules rules_;
    ReadOptions options_;
    FileBorders borders_;
    std::vector<FileSlice> slices_;
    std::size_t own_slices_;              ///< Any after these is read only for the rest of a shard's last event.
    std::vector<std::size_t> row_bytes_;  ///< By table.
    /// A batch joins the dictionaries of its blocks, and an output must not show where the batches ended.
    bool keeps_blocks_apart_ = false;
    SameColumns same_columns_;
    ReadAhead blocks_;
    std::unique_ptr<FileCutter> beyond_;
    std::exception_ptr error_;

    std::size_t slice_ = 0;
    File file_;
    std::shared_ptr<Block const> block_;
    bool has_entered_ = false;
    std::optional<Block::BadLine> bad_line_;
    std::size_t group_ = 0;
    std::size_t row_ = 0;  ///< The next of the block.

    Progress progress_ = Progress::none;
    bool has_had_event_ = false;
    EventKey key_;
    EventBatch::Event event_;
    std::uint64_t event_line_ = 0;
    EventBatch earlier_rows_;          ///< Of the event, in other blocks than this.
    std::size_t first_row_here_ = 0;   ///< Of the event.
    bool is_split_ = false;            ///< More of the event may follow its whole piece.
    bool is_anothers_ = false;         ///< The event began in an earlier shard.
    bool has_begun_its_file_ = false;  ///< The event is its file's first.
    /// The slice at whose end the event is open, while it may go on in the next file.
    std::optional<std::size_t> border_;
    std::optional<LastRow> last_row_;
  };
}  // namespace sluice::io
