#pragma once

#include <algorithm>
#include <array>
#include <csetjmp>
#include <functional>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "HeterogeneousCore/Device/interface/Stream.h"
#include "HeterogeneousCore/Device/interface/detail/KernelInfo.h"
#include "HeterogeneousCore/Launch/src/watch/CallStack.h"
#include "HeterogeneousCore/Launch/src/watch/MemoryMap.h"

namespace sluice::detail {
  /// Where in a module something happened.
  struct Site {
    std::string kernel;
    CallStack stack;

    auto operator<=>(Site const&) const = default;
  };

  /// Why a line may be to blame if its module's results differ between runs, with the likeliest reason first.
  enum class Suspect { used_atomic, other_atomic, last_write };

  /// Runs one lane's commands at once, element after element, and checks each access that watched code makes.
  class Watcher {
   public:
    enum class Access { read, write, atomic_load, atomic_store, atomic_update };
    static bool is_write(Access access) { return access != Access::read && access != Access::atomic_load; }

    /// What the watcher needs from the framework.
    class Client {
     public:
      virtual ~Client() = default;
      /// Adds the outputs that have been made since the last call.
      virtual void list_outputs(Index event) = 0;
      virtual void report(Finding::Kind kind, Site const& site, Index event, std::string message) = 0;
      virtual void suspect(Site const& site, Suspect reason) = 0;
      virtual void note_unwatched(KernelInfo const& kernel) = 0;
    };

    Watcher(Device device, Client& client) : memory(device), client_(&client) {}

    /// Forgets all memory. `state` is what the module's host code must not write.
    void begin_module(std::size_t number, std::array<Segment, 2> state);

    // The commands, for an event or for `Region::any_event`.
    void launch(KernelInfo const& kernel, Grid const& grid, void const* row, Index event);
    void copy(void* to, void const* from, std::size_t bytes, Index event);
    void native(NativeCall const& call, Index event);

    /// Scratch memory lies this far from other memory, so that an overrun reaches none.
    static constexpr std::size_t red_zone_bytes = 256;
    /// An access this near to shared memory is taken for one that has missed it.
    static constexpr std::size_t most_missed_bytes = 1 << 16;
    void add_scratch(void* data, std::size_t bytes, Index event);

    /// Whether it has ever had to end a kernel, which would crash or run wild if it were not watched.
    bool has_stopped() const { return has_stopped_; }

    /// The latest line of the present module that has written any memory. Null if there is none.
    Site const* latest_writer() const { return latest_writer_; }

    /// While it lasts, the thread's watched code reports to that watcher, or with null to none.
    class Scope {
     public:
      Scope(Watcher* watcher, Index event);
      ~Scope() { active = outer_; }
      Scope(Scope const&) = delete;
      Scope& operator=(Scope const&) = delete;

     private:
      Watcher* outer_;
    };

    static inline thread_local Watcher* active = nullptr;

    // For the hooks. `code` is the address from which they were called.
    [[gnu::always_inline]] void access(std::uintptr_t address, std::size_t bytes, Access access, void const* code) {
      bool const writes = is_write(access);
      if (!kernel_) {
        if (writes) write_on_host(address, code);
      } else if (address < stack_end_ && address >= reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0))) {
        if (writes && address >= element_stack_end_) [[unlikely]] {
          write_captured_variable(code);
        }
      } else if (access != Access::read || !is_harmless_read(address, bytes, cached_region(code))) {
        access_memory(address, bytes, access, code);
      }
    }

    bool is_in_kernel() const { return kernel_ != nullptr; }
    /// Reports each line of a kernel once. `describe` is called only then.
    void report(Finding::Kind kind, void const* code, std::function<std::string()> const& describe);
    /// These also end the kernel, and fail its event.
    [[noreturn]] void stop_at_index(Index index, std::optional<Index> size, void const* code);
    [[noreturn]] void stop_at_assertion(char const* condition, void const* code);
    [[noreturn]] void stop_at_division(void const* code);
    void suspect(void const* code, Suspect reason);

    void begin_item(Index item) {
      if (doubtful_write_) settle_doubtful_write();
      item_ = item;
      polls_ = 0;
      stamp_ = item_start_ = phase_start_ = next_stamp_++;
    }

    void begin_phase(Index elements, void const* code);
    void end_phase();
    void enter_element(Index element, void const* frame);
    void leave_element();
    void begin_shared_memory(void* data, std::size_t bytes);

    MemoryMap memory;
    int static_initialisers = 0;  ///< How many are running. They may write.

   private:
    /// A write that races, unless it turns out to change nothing.
    struct DoubtfulWrite {
      std::uintptr_t address;
      std::vector<std::byte> before;
      void const* code;
      std::string message;
    };

    Region*& cached_region(void const* code) {
      return cached_regions_[reinterpret_cast<std::uintptr_t>(code) / 4 % cached_regions_.size()];
    }

    /// Notes the usual read, of what an earlier launch has written, without a call.
    [[gnu::always_inline]] bool is_harmless_read(std::uintptr_t address, std::size_t bytes,
                                                 Region const* region) const {
      if (!region || !region->holds(address, bytes)) return false;
      if (region->is_read_only()) return true;
      auto* const users = region->users_of_words(address, bytes);
      if (!users) return false;
      for (auto& of : std::span(users, bytes / Region::word_bytes)) {
        Stamp const latest = std::max(of.writer, of.atomic);
        if (latest == 0 || latest >= launch_start_) return false;
        if (!is_concurrent(of.reader)) of.reader = stamp_;
      }
      return true;
    }

    void begin_command(Index event);
    /// False if it was stopped.
    bool run_items(void const* row, Index items);
    /// Reports `stop_message_`, and leaves the kernel without destroying anything on the way.
    [[noreturn]] void stop(Finding::Kind kind, void const* code);
    void note_unwatched_writer(std::uintptr_t address);

    void write_on_host(std::uintptr_t address, void const* code);
    void write_captured_variable(void const* code);
    void access_memory(std::uintptr_t address, std::size_t bytes, Access access, void const* code);
    Region& region_of(std::uintptr_t address, Access access, void const* code);
    void access_region(Region& region, std::uintptr_t address, std::size_t bytes, Access access, void const* code);
    void settle_doubtful_write();
    /// Whether one of the launch's arguments points there, or a little before.
    bool is_passed(std::uintptr_t address) const;
    void count_poll(std::uintptr_t address, void const* code);

    /// Whether a GPU could run that element at the same time as the present one.
    bool is_concurrent(Stamp other) const {
      return other >= launch_start_ && other != stamp_ && (other < item_start_ || other >= phase_start_);
    }

    std::string present_element() const;
    std::string other_element(Stamp other) const;
    Site const& site_of(void const* code);
    bool is_reported(Finding::Kind kind, void const* code) const;

    Client* client_;
    std::size_t module_ = 0;
    std::array<Segment, 2> state_{};
    Index event_ = Region::any_event;

    KernelInfo const* kernel_ = nullptr;
    bool has_teams_ = false;
    Index item_ = 0;
    std::optional<Index> element_;  ///< Of a team's phase.
    std::uintptr_t stack_end_ = 0;
    std::uintptr_t element_stack_end_ = 0;
    std::jmp_buf stopped_{};
    std::string stop_message_;
    bool has_stopped_ = false;

    Stamp next_stamp_ = unwatched_stamp + 1;
    Stamp stamp_ = 0;
    Stamp launch_start_ = 0;
    Stamp item_start_ = 0;
    Stamp phase_start_ = 0;

    std::uintptr_t polled_ = 0;  ///< The address of the latest atomic load.
    int polls_ = 0;              ///< How often the present element has loaded it since anything was written.

    std::optional<Region> arguments_;
    std::optional<Region> shared_;
    std::array<Region*, 256> cached_regions_{};
    std::optional<DoubtfulWrite> doubtful_write_;

    using Place = std::tuple<std::size_t, KernelInfo const*, void const*>;
    std::map<Place, Site> sites_;
    std::set<std::pair<Place, Finding::Kind>> reported_;
    std::set<Place> suspects_;
    Site const* latest_writer_ = nullptr;
  };
}  // namespace sluice::detail
