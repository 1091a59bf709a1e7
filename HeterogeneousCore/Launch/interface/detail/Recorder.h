#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Device/interface/detail/KernelInfo.h"
#include "HeterogeneousCore/Kernel/interface/Extent.h"
#include "HeterogeneousCore/Launch/interface/WorkCounts.h"
#include "HeterogeneousCore/Launch/interface/detail/HoldingResource.h"
#include "HeterogeneousCore/Memory/interface/Capacity.h"

namespace sluice::detail {
  class FailureWatch;
  class Issuer;
  class Plan;
  class Watcher;

  /// Whom commands are counted and named for: a module in one lane, or a whole queue.
  struct Account {
    std::string name;
    std::size_t number = 0;
    WorkCounts counts;
  };

  /// What a kernel found wrong with its event.
  struct KernelFailure {
    enum class Kind { check, overflow };

    Kind kind;
    Account const* account;
    Index event;  ///< -1 if the command served a whole batch.
    std::string message;
  };

  /// Makes the text of a failed check from its message and the least value that failed it.
  using DescribeCheck = std::string (*)(char const* message, std::int64_t value);

  /// When a merged command ran, in nanoseconds on the device's own clock.
  struct TimedCommand {
    Account const* account;
    KernelInfo const* kernel;  ///< Null for a copy or a native call.
    bool is_copy;
    std::int64_t begin;
    std::int64_t end;
  };

  /// The only way to the device. Inside a batch it records commands, merges them across events, and issues them
  /// when told to; outside one, and always on `cpu`, it issues each at once.
  ///
  /// A batch is a series of sections. In each, events record one after another, and their commands may run side by
  /// side; a section starts when the one before has finished.
  class SLUICE_API Recorder {
   public:
    Recorder(Stream stream, std::shared_ptr<MemoryResource> device_memory,
             std::shared_ptr<MemoryResource> pinned_memory);
    ~Recorder();

    /// Makes the handles and holds the commands of a module that is recorded once for the batch.
    BatchRecorder& batch() { return *batch_; }
    /// The same while a module is being recorded so, and else null.
    BatchRecorder* once() const { return once_; }
    /// For what can only be done for one event: gives up recording once. Returns whether that was going on.
    bool needs_event(char const* reason) const;

    /// For one event.
    void launch(KernelInfo const& kernel, void const* row);
    /// Keeps a kernel that was compiled at run time loaded until the stream is next known to be idle.
    void keep(std::shared_ptr<KernelInfo const> const& kernel);
    /// Both ends are device or pinned memory.
    void copy(void* to, void const* from, std::size_t bytes);
    /// The same between spans.
    void copy(CellAddress to, CellAddress from, Capacity cells, std::size_t cell_bytes, std::size_t alignment);
    /// The same for the cells within a size that may be on the device. The rest of the capacity is not touched.
    void copy_cells(void* to, void const* from, Extent size, std::size_t cell_bytes);
    /// The same for a column of links: the offsets of its rows, and the targets that those reach.
    void copy_links(Index* to, Index const* from, Extent rows, Index links);
    /// `from` is any host memory, and is read during the call.
    void upload(void* to, void const* from, std::size_t bytes);
    /// `value_bytes` is 1, 2, 4 or 8.
    void fill(CellAddress to, Extent size, void const* value, std::size_t value_bytes);
    /// Has a size on the device reported as an overflow, if it is one.
    void check_size(Extent size);
    /// The same for a launch that reads a span of that size, unless the launch's own size tells as much.
    void check_read_size(Extent size, Extent launched) {
      if (is_unwatched(size) && !overflow_shows_in(size, launched)) check_size(size);
    }
    /// For a span that a launch may write, whose size may have yet to be counted. It is checked by `check_open_sizes`,
    /// unless something else reports it first, and provided that it lies in scratch memory, which lasts until then.
    void check_size_later(Extent size, Extent launched);
    /// An overflow of this size is reported anyway.
    void close_size(Extent size);
    bool has_open_sizes() const { return open_size_count_ > 0; }
    /// Those of the current event, or before the first of the whole batch, when the module has ended.
    void check_open_sizes();
    void forget_open_sizes() noexcept;
    void native(NativeCall call);

    /// The word on the device that a `Check` fails into.
    CellAddress open_check();
    /// Follows each launch that takes a `Check`: reports a failure, and has the event's later launches skipped.
    /// Without `describe`, the value takes the place of the message's `{}`. A check that serves a whole batch has no
    /// event to fail, so it is waited for, and thrown.
    void settle_check(CellAddress least, char const* message, DescribeCheck describe = nullptr);

    /// From now on each command is issued alone, with checked views, and waited for.
    void debug();

    /// From now on the watcher runs each command, at once. It needs a device whose memory the host can read.
    void watch(Watcher* watcher);
    bool is_watched() const { return watcher_ != nullptr; }

    /// On `emulated`, throws if a module gives a kernel a pointer to memory that is not the device's.
    void check_pointer(void const* pointer) const {
      if (capabilities_.checks_memory) require_device_memory(pointer);
    }

    /// From now on, kernels that follow each other batch after batch are issued as a graph.
    void replay_repeats();

    /// The events are numbered from 0. If `timed`, see `take_times`.
    void begin_batch(Index events, bool timed = false);
    /// Whether each command has run by the time that it has been given.
    bool is_immediate() const { return immediate_; }
    bool in_batch() const { return in_batch_; }
    bool is_in_event() const { return in_event_; }
    /// Whether a failed check may have the present event's launches skipped.
    bool is_guarded() const { return guard() != nullptr; }

    /// The account must last as long as the recorder is used. The arena serves `scratch`.
    void begin_section(Account& account, Arena* scratch);
    /// Has another arena serve `scratch`, and returns the one that did.
    Arena* swap_scratch(Arena* scratch) { return std::exchange(scratch_, scratch); }
    void begin_event(Index event) {
      progress_.event = event;
      in_event_ = true;
      if (!immediate_) plan_event(event);
    }
    /// Drops what the current event has recorded in this section.
    void discard_event();

    /// Hands all that is recorded to the stream. If that throws, the rest is dropped.
    void issue();

    /// Drops what was not issued and frees what was held. Cheapest once the stream is known to be idle.
    void end_batch() noexcept;

    /// Has the next batch ask for no more memory than it needs.
    void forget_sizes() noexcept;

    /// Whether `take_failures` could give any.
    bool may_have_failures() const;
    /// Those since the last call: failed checks, then overflows, each in the order recorded. The stream must be idle.
    std::vector<KernelFailure> take_failures();

    /// The commands of a timed batch that were issued since the last call. The stream must be idle.
    std::vector<TimedCommand> take_times();

    void* scratch(std::size_t bytes, std::size_t alignment) {
      if (!scratch_) throw_no_scratch();
      if (watcher_) [[unlikely]] {
        return watched_scratch(bytes, alignment);
      }
      return scratch_->take(bytes, alignment);
    }

    /// Scratch memory for that many cells: of the present event, or of each.
    CellAddress scratch(Capacity cells, std::size_t cell_bytes, std::size_t alignment) {
      return once_ ? batch_scratch(cells, cell_bytes, alignment)
                   : scratch(checked_size(cells.largest()) * cell_bytes, alignment);
    }

    /// Device memory that lasts until the batch ends.
    Arena& batch_memory() { return batch_memory_; }
    Arena& staged() { return staging_; }
    std::size_t staging_bytes() const { return staging_.used_bytes(); }

    /// Pinned memory that lasts until the batch ends.
    void* staging(std::size_t bytes, std::size_t alignment) { return staging_.take(bytes, alignment); }

    struct Progress {
      Index event;
      Index end;
    };
    Progress progress() const { return progress_; }

    Stream const& stream() const { return stream_; }
    /// Has what belongs to no section, such as the uploads of argument tables.
    Account& own_account() { return own_account_; }
    /// Those of the present section's account.
    WorkCounts const& counts() const { return account_->counts; }
    std::uint64_t native_calls() const { return native_calls_; }
    HoldingResource& memory(MemoryKind kind) const { return *shared_memory(kind); }
    std::shared_ptr<HoldingResource> const& shared_memory(MemoryKind kind) const {
      return kind == MemoryKind::device ? device_memory_ : pinned_memory_;
    }

   private:
    friend class BatchRecorder;

    [[noreturn]] static void throw_no_scratch();
    CellAddress batch_scratch(Capacity cells, std::size_t cell_bytes, std::size_t alignment);
    void* watched_scratch(std::size_t bytes, std::size_t alignment);
    void require_device_memory(void const* pointer) const;
    void require_device_code(KernelInfo const& kernel) const;
    /// Runs or plans a launch.
    void give(KernelInfo const& kernel, void const* row, bool is_copy);
    void copy_by_kernel(KernelInfo const& kernel, void const* row);
    void run_at_once(KernelInfo const& kernel, void const* row);
    void plan_event(Index event);
    void issue_unless_merging();
    /// The present event's word as in `Grid`, or null.
    Index const* guard() const;
    /// As in `KernelFailure`.
    Index blamed_event() const { return in_event_ ? progress_.event : -1; }

    Stream stream_;
    Capabilities capabilities_;
    bool immediate_;
    bool in_batch_ = false;
    bool in_event_ = false;  ///< Before a section's first event, commands serve the whole batch.
    bool debugs_ = false;
    Progress progress_{0, 1};
    Account own_account_;
    Account* account_ = &own_account_;
    Arena* scratch_ = nullptr;
    Watcher* watcher_ = nullptr;
    std::uint64_t native_calls_ = 0;
    std::vector<std::shared_ptr<KernelInfo const>> kept_kernels_;
    std::shared_ptr<HoldingResource> device_memory_;
    std::shared_ptr<HoldingResource> pinned_memory_;
    Arena staging_;
    std::unique_ptr<Plan> plan_;
    std::unique_ptr<FailureWatch> failures_;
    std::unique_ptr<Issuer> issuer_;
    std::vector<std::vector<Extent>> open_sizes_;  ///< Of the whole batch, and then by event.
    std::size_t open_size_count_ = 0;
    Arena batch_memory_;
    std::unique_ptr<BatchRecorder> batch_;
    BatchRecorder* once_ = nullptr;
    Index* guard_column_ = nullptr;     ///< By event: a word for those that have none in `guards_`.
    std::vector<Index const*> guards_;  ///< By event, as in `Grid`. Empty until the batch has a check.
  };
}  // namespace sluice::detail
