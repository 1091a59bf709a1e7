// What the watcher finds in a read or a write.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "HeterogeneousCore/Launch/src/watch/Watcher.h"

namespace sluice::detail {
  namespace {
    using Access = Watcher::Access;

    bool is_write(Access access) { return access != Access::read && access != Access::atomic_load; }

    std::string_view verb_for(Access access) {
      return access == Access::atomic_update ? "updates" : is_write(access) ? "writes" : "reads";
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

  Region& Watcher::region_of(std::uintptr_t address, Access access, void const* code) {
    auto*& cached = cached_region(code);
    if (cached && cached->holds(address, 1)) return *cached;
    if (arguments_ && arguments_->holds(address, 1)) return *(cached = &*arguments_);
    if (shared_ && shared_->holds(address, 1)) return *(cached = &*shared_);
    auto kind = Finding::Kind::bounds;
    if (shared_ && address + most_missed_bytes > shared_->begin && address < shared_->end + most_missed_bytes) {
      stop_message_ = describe_miss(*shared_, address);
    } else if (auto* const region = memory.admit(address, event_)) {
      return *(cached = region);
    } else {
      std::tie(kind, stop_message_) = memory.why_refused(address, event_);
    }
    stop_message_ = fmt::format("{} {} {}", present_element(), verb_for(access), stop_message_);
    stop(kind, code);
  }

  void Watcher::access_memory(std::uintptr_t address, std::size_t bytes, Access access, void const* code) {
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
        (users.front().writer | users.front().atomic) == 0 && region.is_unwritten(address, bytes)) [[unlikely]] {
      report(Finding::Kind::unwritten, code, [&] { return deed() + ", which nothing has written"; });
    }
    if (is_write(access)) {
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

    auto const message =
        fmt::format("{}, which {} {} at the same time on a GPU", deed(), other_element(rival), rivals_deed);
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
