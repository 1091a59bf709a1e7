#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Table/interface/Schema.h"
#include "plugins/IO/src/csv/DecimalMarks.h"
#include "plugins/IO/src/events/EventBatch.h"
#include "plugins/IO/src/events/EventNumbers.h"
#include "plugins/IO/src/events/ReadAhead.h"

namespace sluice::io {
  struct ReadOptions {
    /// Small enough that a block is still in the cache when it is parsed.
    std::size_t block_bytes = std::size_t{256} << 10;
    std::size_t max_event_rows = std::numeric_limits<std::int32_t>::max();
    /// Each file is one event, whatever columns it has, and is read to its end in spite of an interrupt.
    bool whole_files = false;
    /// As in `LayoutRules`.
    std::vector<std::string> fields = {};
    std::vector<std::string> untyped = {};
    Renames renames = {};
    std::string tree = {};
    std::string encoding = {};
    std::map<std::string, std::string> nulls = {};
    Shard shard = {};
    /// If that is open already.
    std::shared_ptr<InputFile> first_file = nullptr;
  };

  /// Reads files as a stream of events. Its own work is a few steps for each event, and none for each row.
  class EventReader {
   public:
    EventReader(std::vector<std::string> const& paths, Schema const& schema, ReadOptions options = {});

    /// The next events: at least one, or none at the end, after an interrupt, or if a pipe is quiet and not
    /// `may_block`. Fewer than the limits allow come when a pipe falls quiet. Throws only once all events before the
    /// fault have been returned.
    EventBatch read(std::size_t max_events, std::size_t max_bytes, bool may_block = true);

    bool at_end() const { return slice_ == slices_.size() && progress_ == Progress::none; }

    /// All events up to `max_events`, however long a pipe takes. Throws at any fault among them.
    EventBatch read_all(std::size_t max_events);

    /// The share of the input that has been read, with all files counting alike. Unknown for a single pipe.
    std::optional<double> progress() const;

   private:
    /// What is known about the file being read.
    struct File {
      std::uint64_t block_line = 0;  ///< Where the current block starts; 0 before the first.
      std::shared_ptr<Layout const> layout;
      std::optional<double> share_read;
      std::map<std::uint64_t, EventNumbers> events_by_run;
      EventNumbers runs;  ///< Only without a column of events.
      DecimalMarks marks;
    };

    bool complete_event(Deadline deadline);
    void enter_block();
    void take_group();
    void start_event(Block::Group const& group);
    std::string event_name() const;
    void leave_block();
    void leave_file();
    void move_event_to(EventBatch& batch);
    std::uint64_t line_in_file(std::uint64_t line) const;
    [[noreturn]] void fail(std::uint64_t line, std::string_view cause) const;

    std::vector<FileSlice> slices_;
    std::size_t row_bytes_;
    std::size_t max_event_rows_;
    bool whole_files_;
    ReadAhead blocks_;
    std::exception_ptr error_;

    std::size_t slice_ = 0;
    File file_;
    bool has_lines_ = true;  ///< Whether those of the current event's file are known.

    std::shared_ptr<Block const> block_;
    std::optional<Block::BadLine> bad_line_;
    std::size_t group_ = 0;

    enum class Progress : std::uint8_t { none, open, whole };
    Progress progress_ = Progress::none;
    EventKey key_;
    EventBatch::Event event_;
    std::vector<EventBatch::Piece> pieces_;
  };
}  // namespace sluice::io
