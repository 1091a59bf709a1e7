// What the watcher finds in a read or a write.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "HeterogeneousCore/Launch/src/watch/Watcher.h"

namespace sluice::detail {
  namespace {
    using Access = Watcher::Access;

    std::string_view verb_for(Access access) {
      return access == Access::atomic_update ? "updates" : Watcher::is_write(access) ? "writes" : "reads";
    }

    std::string place_in(Region const& region, std::uintptr_t address) {
      return region.role == Region::Role::other
                 ? describe(region)
                 : fmt::format("byte {} of {}", address - region.begin, describe(region));
    }
  }  // namespace

  void Watcher::write_on_host(std::uintptr_t address, void const* code) {
    if (static_initialisers > 0 || !(state_[0].holds(address) || state_[1].holds(address))) return;
    report(Finding::Kind::state, code, [&] {
      return fmt::format(
          "it changes {}, but a producer runs on many threads, in any order, and often once for a whole batch; to "
          "carry "
          "something between events, use an accumulator or a SerialProducer",
          state_[0].holds(address) ? "a member of the module" : "a static variable");
    });
  }

  void Watcher::write_captured_variable(void const* code) {
    report(Finding::Kind::race, code, [&] {
      return present_element() +
             " changes a variable from outside its phase, of which each thread of a GPU has its own copy; use "
             "`team.reduce`, or shared memory";
    });
  }

  bool Watcher::is_passed(std::uintptr_t address) const {
    constexpr std::uintptr_t longest_table = 4096;
    if (!arguments_) return false;
    auto const& row = *arguments_;
    std::span const words(reinterpret_cast<std::uintptr_t const*>(row.begin), (row.end - row.begin) / sizeof(void*));
    return std::ranges::any_of(words, [&](std::uintptr_t word) { return address - word < longest_table; });
  }

  void Watcher::count_poll(std::uintptr_t address, void const* code) {
    constexpr int most_polls = 1 << 22;
    polls_ = std::exchange(polled_, address) == address ? polls_ + 1 : 0;
    if (polls_ < most_polls) return;
    stop_message_ = present_element() + " waits for another, which on a GPU may never start";
    stop(Finding::Kind::order, code);
  }

  Region& Watcher::region_of(std::uintptr_t address, Access access, void const* code) {
    auto*& cached = cached_region(code);
    if (cached && cached->holds(address, 1)) return *cached;
    if (arguments_ && arguments_->holds(address, 1)) return *(cached = &*arguments_);
    if (shared_ && shared_->holds(address, 1)) return *(cached = &*shared_);
    auto kind = Finding::Kind::bounds;
    if (shared_ && address + most_missed_bytes > shared_->begin && address < shared_->end + most_missed_bytes) {
      stop_message_ = describe_miss(*shared_, address);
    } else if (auto* const region = memory.admit(address, event_)) {
      if (region->role != Region::Role::constant || !is_passed(address)) return *(cached = region);
      kind = Finding::Kind::host_memory;
      stop_message_ = "a constant of the host through a pointer, which a GPU cannot follow; pass the values themselves";
    } else {
      std::tie(kind, stop_message_) = memory.why_refused(address, event_);
    }
    stop_message_ = fmt::format("{} {} {}", present_element(), verb_for(access), stop_message_);
    stop(kind, code);
  }

  void Watcher::access_memory(std::uintptr_t address, std::size_t bytes, Access access, void const* code) {
    if (access == Access::atomic_load) count_poll(address, code);
    // Between phases each thread of a GPU loads for itself, and they must all get the same.
    if (access == Access::atomic_load && has_teams_ && !element_) access = Access::read;
    while (bytes > 0) {
      auto& region = region_of(address, access, code);
      auto const part = std::min(bytes, region.end - address);
      if (!region.is_read_only()) {
        access_region(region, address, part, access, code);
      } else if (is_write(access)) {
        stop_message_ = fmt::format("{} {} {}, which others may be reading", present_element(), verb_for(access),
                                    place_in(region, address));
        stop(Finding::Kind::race, code);
      }
      address += part;
      bytes -= part;
    }
  }

  void Watcher::access_region(Region& region, std::uintptr_t address, std::size_t bytes, Access access,
                              void const* code) {
    auto const deed = [&] {
      return fmt::format("{} {} {}", present_element(), verb_for(access), place_in(region, address));
    };
    auto const users = region.users(address, bytes);
    if (access != Access::write && access != Access::atomic_store &&
        (users.front().writer | users.front().atomic) == 0) {
      if (region.is_unwritten(address, bytes)) {
        report(Finding::Kind::unwritten, code, [&] { return deed() + ", which nothing has written"; });
      } else if (users.size() == 1) {
        users.front().writer = unwatched_stamp;
      }
    }
    if (is_write(access)) {
      polls_ = 0;
      if (doubtful_write_) settle_doubtful_write();
      if (!region.first_writer) latest_writer_ = region.first_writer = &site_of(code);
      if (has_teams_ && !element_) [[unlikely]] {
        report(Finding::Kind::race, code,
               [&] { return deed() + " outside any phase, where each thread of a GPU would; use `team.once`"; });
      }
    }

    bool const is_atomic = access != Access::read && access != Access::write;
    Stamp rival = 0;
    char const* rivals_deed = nullptr;
    for (auto& of : users) {
      if (is_concurrent(of.writer)) {
        std::tie(rival, rivals_deed) = std::pair(of.writer, "writes");
      } else if (!is_atomic && is_concurrent(of.atomic)) {
        std::tie(rival, rivals_deed) = std::pair(of.atomic, "updates");
      } else if (is_write(access) && is_concurrent(of.reader)) {
        std::tie(rival, rivals_deed) = std::pair(of.reader, "reads");
      }
      // A concurrent user stays: all who come later are concurrent with that one too.
      auto& own = access == Access::write ? of.writer : access == Access::read ? of.reader : of.atomic;
      if (access != Access::atomic_load && (access == Access::write || !is_concurrent(own))) own = stamp_;
    }
    if (rival == 0 || is_reported(Finding::Kind::race, code)) return;

    auto message = fmt::format("{}, which {} {} at the same time on a GPU", deed(), other_element(rival), rivals_deed);
    if (access != Access::write) return report(Finding::Kind::race, code, [&] { return message; });
    auto const* const first = reinterpret_cast<std::byte const*>(address);
    doubtful_write_ = {address, {first, first + bytes}, code, message};
    site_of(code);  // While its line is on the stack.
  }

  /// Many elements may store the same value, as in setting a flag.
  void Watcher::settle_doubtful_write() {
    auto const write = std::exchange(doubtful_write_, std::nullopt);
    if (!write ||
        std::memcmp(reinterpret_cast<void const*>(write->address), write->before.data(), write->before.size()) == 0)
      return;
    report(Finding::Kind::race, write->code, [&] { return write->message; });
  }
}  // namespace sluice::detail
