#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "HeterogeneousCore/Kernel/interface/Check.h"
#include "HeterogeneousCore/Kernel/interface/Random.h"
#include "HeterogeneousCore/Launch/interface/detail/KernelRow.h"
#include "HeterogeneousCore/Launch/interface/detail/Recorder.h"

namespace sluice::detail {
  /// CUDA gives a kernel 4 KiB of parameters, among which is the `Grid`.
  inline constexpr std::size_t most_segmented_row_bytes = 4000;

  /// What the arguments of a segmented launch have in common, which decides how it runs.
  struct LaunchShape {
    Offsets const* offsets;  ///< Of the launch.
    bool is_aligned = true;  ///< Each column has a cell for each item.
    Index mean_rows = 0;     ///< Of the longest argument.
  };

  /// Records a module once for all events of a batch, and makes the handles that stand for all of them.
  ///
  /// The module may yet turn out to need one event's values. So its commands are held here until `commit`, and after
  /// `give_up` its handles answer as the first event's would, which lets its code run to the end unharmed.
  class SLUICE_API BatchRecorder {
   public:
    explicit BatchRecorder(Recorder& recorder) : recorder_(&recorder) {}

    struct Events {
      Index first;                         ///< The first that the module runs on.
      Index count;                         ///< How many it runs on, as far as the host knows.
      std::uint8_t const* absent_on_host;  ///< Null, or by event: not 0 if it is left out.
      std::uint8_t const* absent_on_device;
    };

    /// Until `commit` or `abandon`, the recorder's commands are for all these events.
    void begin(Events events);
    /// The first reason stands. Unless it `lasts`, another batch may do better.
    void give_up(char const* reason, bool lasts = true);
    char const* reason() const { return reason_; }
    bool reason_lasts() const { return reason_lasts_; }
    void commit();
    void abandon() noexcept;
    void end_batch() noexcept;

    Index events() const { return recorder_->progress().end; }
    Events const& chosen() const { return chosen_; }

    /// Offsets in the recorder's staging memory, for the batch's events. Throws if they ever fall.
    Offsets const& adopt(std::span<Index const> offsets);
    /// The same for any memory and any first offset.
    Offsets const& copy_offsets(std::span<Index const> offsets);
    /// Those of this batch that lie there, or null.
    Offsets const* find_offsets(Index const* on_host) const;
    Extent extent(Offsets const* offsets, Index capacity, CellAddress counts = {});
    /// `offsets` are those of `on_host`, if it has any.
    CellAddress cells(Addresses on_host, Offsets const* offsets = nullptr);

    /// Lists `address_of(event)` for all events.
    template <class AddressOf>
    CellAddress list(AddressOf address_of) {
      auto* const table = staging<void const*>(events());
      for (Index event = 0; event < events(); ++event) table[event] = address_of(event);
      return cells({reinterpret_cast<std::byte*>(table), nullptr, Addresses::listed});
    }

    /// Room for each event's capacity, back to back.
    struct Column {
      Addresses on_host;
      std::size_t bytes;
    };
    Column column(Arena& arena, Capacity capacity, std::size_t cell_bytes, std::size_t alignment) const;

    template <class T>
    T* staging(std::size_t count) {
      return static_cast<T*>(recorder_->staging(count * sizeof(T), alignof(T)));
    }

    /// A copy on the device, made now, which lasts until the batch ends. `from` is staging memory.
    template <class T>
    T* upload(T* from, std::size_t count) {
      return static_cast<T*>(upload_bytes(static_cast<void const*>(from), count * sizeof(T)));
    }

    /// For commands that prepare a recording: they are for no event, and are not held back.
    template <class Commands>
    void prepare(Commands commands) {
      Suspended const scope(*recorder_);
      commands();
    }

    // The parts of a launch's row.
    Addresses on_device(CellAddress address);
    Sizes on_device(Extent size);
    /// Gives up if a plain argument hides a handle.
    void require_plain(void const* argument, std::size_t bytes);

    /// `row` starts with `Segments`, which is filled in. A team kernel gives the shared memory of one team.
    void launch(KernelInfo const& kernel, Extent size, void* row, LaunchShape const& shape,
                std::optional<std::size_t> team_bytes = {});
    void count_last_as_copy();
    /// Reports each event whose size is past its capacity, in the name of that kernel.
    void check_size(Extent size, KernelInfo const& launched);
    void settle_check(CellAddress least, char const* message, DescribeCheck describe);

    /// Each event's identity, as columns on the host. A null one has the value of `first`, or counts on from it.
    struct Identities {
      std::uint64_t first_number, first_run;
      std::uint32_t first_input;
      std::uint64_t const* numbers;
      std::uint64_t const* runs;
      std::uint32_t const* inputs;
    };
    Random random(std::uint64_t seed, std::uint64_t module, Identities const& identities);

    /// A byte for each event, which lasts until the batch ends: 0 if the event runs and its flag is true, 1 if the
    /// event does not run or its flag is false, and more if the flag is neither.
    std::uint8_t* verdicts(CellAddress flags);
    /// Those events that any of the masks has.
    std::uint8_t const* join(std::span<std::uint8_t const* const> masks_on_device);
    /// A column with a size on the device for each event, which lasts until the batch ends.
    Index* keep_counts(Extent size);

   private:
    struct Suspended {
      explicit Suspended(Recorder& of) : recorder(of), was(std::exchange(of.once_, nullptr)) {}
      ~Suspended() { recorder.once_ = was; }
      Recorder& recorder;
      BatchRecorder* was;
    };

    struct alignas(std::max_align_t) RowPiece {
      std::byte bytes[alignof(std::max_align_t)];
    };

    struct Command {
      KernelInfo const* kernel;
      std::size_t row;  ///< In `rows_`.
      bool is_copy = false;
      bool is_own = false;  ///< The module has not asked for it.
      std::function<void()> before = {};
    };

    void* upload_bytes(void const* from, std::size_t bytes);
    Index const* on_device(Offsets const& offsets);
    Index const* hints_for(Offsets const& offsets);
    void gather_guards();
    /// One value for each event, set now.
    template <class T>
    T* filled(T value);

    Recorder* recorder_;
    Events chosen_{};
    char const* reason_ = nullptr;
    bool reason_lasts_ = false;
    std::vector<Command> commands_;
    std::vector<RowPiece> rows_;
    std::deque<Offsets> offsets_;
    std::deque<BatchExtent> extents_;
    std::deque<BatchCells> cells_;
  };

  struct CheckAccess {
    static constexpr Check make(std::int64_t* least) { return {least, nullptr}; }
    static Check make(CellAddress least, char const* message) {
      return {static_cast<std::int64_t*>(least.pointer), message, least.mark};
    }
    static CellAddress least(Check const& check) {
      CellAddress address(check.least_);
      address.mark = check.mark_;
      return address;
    }
    static char const* message(Check const& check) { return check.message_; }
  };

  /// Without its message, so that no pointer in a row leads to the host.
  template <>
  struct Passing<Check> {
    using Packed = Check;
    static Check pack(Check const& check) {
      return CheckAccess::make(static_cast<std::int64_t*>(CheckAccess::least(check).pointer));
    }
    SLUICE_KERNEL static Check unpack(Check const& packed, bool) { return packed; }
  };

  struct RandomAccess {
    static Random make(BatchCells const& generators) {
      Random random({reinterpret_cast<std::uint64_t>(&generators), 0});
      random.drawn_ = Random::of_batch;
      return random;
    }
    static BatchCells const* batch(Random const& random) {
      return random.drawn_ == Random::of_batch ? reinterpret_cast<BatchCells const*>(random.key_) : nullptr;
    }
  };
}  // namespace sluice::detail
