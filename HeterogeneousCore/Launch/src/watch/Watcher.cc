// How the watcher runs commands, and reports. Its checks of accesses are in WatcherAccesses.cc.
#include "HeterogeneousCore/Launch/src/watch/Watcher.h"

#include <cstring>

#include "HeterogeneousCore/Device/src/cpu/HostLaunch.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  Watcher::Scope::Scope(Watcher* watcher, Index event) : outer_(std::exchange(active, watcher)) {
    if (watcher) watcher->event_ = event;
  }

  void Watcher::begin_module(std::size_t number, std::array<Segment, 2> state) {
    memory.clear();
    module_ = number;
    state_ = state;
    next_stamp_ = unwatched_stamp + 1;
    latest_writer_ = nullptr;
  }

  void Watcher::add_scratch(void* data, std::size_t bytes, Index event) {
    if (auto const* const region = memory.add({data, bytes, Region::Role::scratch, event})) region->poison();
  }

  void Watcher::begin_command(Index event) {
    event_ = event;
    client_->list_outputs(event);
  }

  void Watcher::note_unwatched_writer(std::uintptr_t address) {
    if (auto* const region = memory.find(address)) region->has_unwatched_writer = true;
  }

  void Watcher::copy(void* to, void const* from, std::size_t bytes, Index event) {
    begin_command(event);
    note_unwatched_writer(reinterpret_cast<std::uintptr_t>(to));
    std::memcpy(to, from, bytes);
  }

  void Watcher::native(NativeCall const& call, Index event) {
    begin_command(event);
    memory.for_each([&](Region& region) { region.has_unwatched_writer |= region.event == event; });
    Scope const unwatched(nullptr, event);
    call.on_host();
  }

  void Watcher::launch(KernelInfo const& kernel, Grid const& grid, void const* row, Index event) {
    begin_command(event);
    if (!kernel.is_watched) {
      client_->note_unwatched(kernel);
      // It may write whatever its arguments point into.
      for (auto const word : std::span(static_cast<std::uintptr_t const*>(row), kernel.row_bytes / sizeof(void*))) {
        note_unwatched_writer(word);
      }
      Scope const unwatched(nullptr, event);
      return run_on_host(kernel, row, grid);
    }
    Scope const scope(this, event);
    kernel_ = &kernel;
    has_teams_ = kernel.items_per_block == 1;
    arguments_.emplace(row, kernel.row_bytes, Region::Role::constant);
    cached_regions_.fill(nullptr);
    launch_start_ = next_stamp_;
    bool ended = false;
    try {
      ended = run_items(row, launch_size(*static_cast<Extent const*>(row), grid, {}));
    } catch (...) {
      kernel_ = nullptr;
      throw;
    }
    kernel_ = nullptr;
    shared_.reset();
    if (!ended) throw Error("kernel '{}': {}", kernel_name(kernel), stop_message_);
  }

  [[gnu::noinline]] bool Watcher::run_items(void const* row, Index items) {
    element_.reset();
    element_stack_end_ = stack_end_ = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    doubtful_write_.reset();
    // The compiler takes its hooks for functions that cannot throw. A kernel owns nothing that would leak.
    if (setjmp(stopped_) != 0) return false;  // NOLINT(cert-err52-cpp)
    // A kernel that was compiled at run time does not tell where an element starts.
    for (Index item = 0; kernel_->name && item < items; ++item) {
      begin_item(item);
      kernel_->host_entry(row, item, item + 1, nullptr, true);
    }
    if (!kernel_->name && items > 0) kernel_->host_entry(row, 0, items, nullptr, true);
    settle_doubtful_write();
    return true;
  }

  void Watcher::begin_phase(Index elements, void const* code) {
    if (element_) {
      stop_message_ =
          present_element() + " starts a phase inside a phase, at whose barrier a GPU's threads would not all arrive";
      stop(Finding::Kind::race, code);
    }
    stamp_ = phase_start_ = next_stamp_;
    next_stamp_ += elements;
  }

  void Watcher::end_phase() { stamp_ = phase_start_ = next_stamp_++; }

  void Watcher::enter_element(Index element, void const* frame) {
    element_ = element;
    polls_ = 0;
    stamp_ = phase_start_ + element;
    element_stack_end_ = reinterpret_cast<std::uintptr_t>(frame);
  }

  void Watcher::leave_element() {
    if (doubtful_write_) settle_doubtful_write();
    element_.reset();
    element_stack_end_ = stack_end_;
  }

  void Watcher::begin_shared_memory(void* data, std::size_t bytes) {
    shared_.emplace(data, bytes, Region::Role::shared).poison();
  }

  std::string Watcher::present_element() const {
    if (!has_teams_) return fmt::format("element {}", item_);
    return element_ ? fmt::format("element {} of team {}", *element_, item_) : fmt::format("team {}", item_);
  }

  std::string Watcher::other_element(Stamp other) const {
    if (!has_teams_) return fmt::format("element {}", other - launch_start_);
    return other < item_start_ ? "another team" : fmt::format("element {} of the same phase", other - phase_start_);
  }

  Site const& Watcher::site_of(void const* code) {
    Place const place(module_, kernel_, code);
    if (auto const known = sites_.find(place); known != sites_.end()) return known->second;
    return sites_.emplace(place, Site{kernel_ ? kernel_name(*kernel_) : "", CallStack(code)}).first->second;
  }

  bool Watcher::is_reported(Finding::Kind kind, void const* code) const {
    return reported_.contains({{module_, kernel_, code}, kind});
  }

  void Watcher::report(Finding::Kind kind, void const* code, std::function<std::string()> const& describe) {
    if (!reported_.insert({{module_, kernel_, code}, kind}).second) return;
    client_->report(kind, site_of(code), event_, describe());
  }

  void Watcher::stop_at_index(Index index, std::optional<Index> size, void const* code) {
    stop_message_ = fmt::format("{} uses the index {}, outside {}", present_element(), index,
                                size ? fmt::format("a view that holds {}", *size) : "its array");
    stop(Finding::Kind::bounds, code);
  }

  void Watcher::stop_at_assertion(char const* condition, void const* code) {
    stop_message_ = fmt::format("{} breaks the standard library's condition `{}`", present_element(), condition);
    stop(Finding::Kind::bounds, code);
  }

  void Watcher::stop_at_division(void const* code) {
    stop_message_ =
        present_element() +
        " divides an integer by zero, or the least one by -1, which ends the program on a CPU and not on a GPU";
    stop(Finding::Kind::bits, code);
  }

  void Watcher::stop(Finding::Kind kind, void const* code) {
    has_stopped_ = true;
    report(kind, code, [&] { return stop_message_; });
    std::longjmp(stopped_, 1);  // NOLINT(cert-err52-cpp)
  }

  void Watcher::suspect(void const* code, Suspect reason) {
    if (suspects_.insert({module_, kernel_, code}).second) client_->suspect(site_of(code), reason);
  }
}  // namespace sluice::detail
