#include "HeterogeneousCore/Launch/interface/detail/Recorder.h"

#include <algorithm>
#include <utility>

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Kernel/interface/Check.h"
#include "HeterogeneousCore/Launch/interface/detail/BatchRecorder.h"
#include "HeterogeneousCore/Launch/src/CoreKernels.h"
#include "HeterogeneousCore/Launch/src/Issuer.h"
#include "HeterogeneousCore/Launch/src/watch/Watcher.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    std::shared_ptr<HoldingResource> holding(std::shared_ptr<MemoryResource> upstream, MemoryKind kind,
                                             Stream const& stream) {
      check_resource(*upstream, kind, stream);
      return std::make_shared<HoldingResource>(std::move(upstream));
    }
  }  // namespace

  Recorder::Recorder(Stream stream, std::shared_ptr<MemoryResource> device_memory,
                     std::shared_ptr<MemoryResource> pinned_memory)
      : stream_(std::move(stream)),
        capabilities_(stream_.device().capabilities()),
        immediate_(capabilities_.is_host),
        device_memory_(holding(std::move(device_memory), MemoryKind::device, stream_)),
        pinned_memory_(holding(std::move(pinned_memory), MemoryKind::pinned, stream_)),
        staging_(*this, MemoryKind::pinned),
        plan_(std::make_unique<Plan>()),
        failures_(std::make_unique<FailureWatch>(pinned_memory_, stream_)),
        issuer_(std::make_unique<Issuer>(*this, *failures_)),
        batch_memory_(*this, MemoryKind::device),
        batch_(std::make_unique<BatchRecorder>(*this)) {}

  Recorder::~Recorder() {
    stream_.drain();
    end_batch();
    device_memory_->close_desk();
    pinned_memory_->close_desk();
  }

  bool Recorder::needs_event(char const* reason) const {
    if (once_) once_->give_up(reason);
    return once_ != nullptr;
  }

  void Recorder::launch(KernelInfo const& kernel, void const* row) {
    auto const extent = *static_cast<Extent const*>(row);
    if (checked_size(extent.capacity()) == 0 && !extent.device_pointer()) return;
    if (has_open_sizes()) close_size(extent);
    ++account_->counts.launches_recorded;
    require_device_code(kernel);
    give(kernel, row, false);
  }

  void Recorder::require_device_code(KernelInfo const& kernel) const {
    if (capabilities_.runs_device_code && !kernel.device_entry && !kernel.device_kernel) {
      throw Error("kernel '{}' has no device code; compile its file with {}, as a .cu file", kernel_name(kernel),
                  device_compiler_name());
    }
  }

  Index const* Recorder::guard() const {
    if (!in_event_) return nullptr;
    if (!guards_.empty() && guards_[progress_.event]) return guards_[progress_.event];
    return guard_column_ ? guard_column_ + progress_.event : nullptr;
  }

  void Recorder::give(KernelInfo const& kernel, void const* row, bool is_copy) {
    if (immediate_) {
      ++(is_copy ? account_->counts.copies_issued : account_->counts.launches_issued);
      return run_at_once(kernel, row);
    }
    auto& group = plan_->join(is_copy ? Group::Kind::copy : Group::Kind::launch, &kernel, *account_);
    group.add_row(row, blamed_event());
    if (auto const* const word = guard()) group.guard_row(word);
    issue_unless_merging();
  }

  CellAddress Recorder::batch_scratch(Capacity cells, std::size_t cell_bytes, std::size_t alignment) {
    if (!scratch_) throw_no_scratch();
    return once_->cells(once_->column(*scratch_, cells, cell_bytes, alignment).on_host, cells.offsets());
  }

  void Recorder::keep(std::shared_ptr<KernelInfo const> const& kernel) {
    if (std::ranges::find(kept_kernels_, kernel) == kept_kernels_.end()) kept_kernels_.push_back(kernel);
  }

  void Recorder::run_at_once(KernelInfo const& kernel, void const* row) {
    Index overflow = 0;
    BoundsFault unused;
    auto const* const word = guard();
    Grid const grid{nullptr, nullptr, &overflow, 1, 1, 1, word ? &word : nullptr, debugs_ ? &unused : nullptr};
    if (watcher_) [[unlikely]] {
      watcher_->launch(kernel, grid, row, blamed_event());
    } else {
      try {
        issuer_->timer.on_host(*account_, kernel, [&] { stream_.submit()->launch(kernel, grid, row); });
      } catch (Error const& error) {
        throw DeviceError("kernel '{}': {}", kernel_name(kernel), error.what());
      }
    }
    if (overflow == 0) return;
    failures_->add_overflow({account_, &kernel, blamed_event(), static_cast<Extent const*>(row)->capacity()}, overflow);
  }

  void Recorder::copy(void* to, void const* from, std::size_t bytes) {
    if (needs_event("it copies to or from the host") || bytes == 0 || to == from) return;
    ++account_->counts.copies_recorded;
    if (immediate_) {
      ++account_->counts.copies_issued;
      return watcher_ ? watcher_->copy(to, from, bytes, blamed_event()) : stream_.submit()->copy(to, from, bytes);
    }
    plan_->join(Group::Kind::copy, nullptr, *account_)
        .copies.push_back({static_cast<std::byte*>(to), static_cast<std::byte const*>(from), bytes});
    issue_unless_merging();
  }

  void Recorder::copy_by_kernel(KernelInfo const& kernel, void const* row) {
    ++account_->counts.copies_recorded;
    give(kernel, row, true);
  }

  void Recorder::upload(void* to, void const* from, std::size_t bytes) {
    if (needs_event("it uploads from the host") || bytes == 0) return;
    // The caller's memory may be gone by the time that the copy runs.
    if (!immediate_) from = std::memcpy(staging(bytes, alignof(std::max_align_t)), from, bytes);
    copy(to, from, bytes);
  }

  void Recorder::native(NativeCall call) {
    if (needs_event("it makes a native call")) return;
    if (auto const device = stream_.device(); !device.impl().can_run(call)) {
      throw Error(
          "a native call has no form for the {} back end; `native` takes one callable for CUDA, then one for "
          "the host, or a `NativeCall` with one for each back end",
          name_of(device.backend()));
    }
    ++account_->counts.launches_recorded;
    ++native_calls_;
    if (immediate_) {
      ++account_->counts.launches_issued;
      try {
        return watcher_ ? watcher_->native(call, blamed_event()) : stream_.submit()->native(call);
      } catch (OutOfMemory const&) {
        throw;
      } catch (std::bad_alloc const& error) {
        throw OutOfMemory("{}", error.what());
      } catch (std::exception const& error) {
        // As on a device, where the call runs long after its event's turn.
        throw DeviceError("a native call: {}", error.what());
      }
    }
    plan_->start(Group::Kind::native, nullptr, *account_).native = std::move(call);
    issue_unless_merging();
  }

  CellAddress Recorder::open_check() {
    auto const least = scratch(1, sizeof(std::int64_t), alignof(std::int64_t));
    fill(least, 1, &Check::passed, sizeof Check::passed);
    return least;
  }

  void Recorder::settle_check(CellAddress least, char const* message, DescribeCheck describe) {
    if (!in_batch_) throw Error("a check was used after its `batch` or `with_scratch` had ended");
    if (once_) return once_->settle_check(least, message, describe);
    if (!in_event_) {
      auto* const value = static_cast<std::int64_t*>(staging(sizeof(std::int64_t), alignof(std::int64_t)));
      copy(value, least.pointer, sizeof *value);
      issue();
      stream_.wait();
      if (*value != Check::passed) throw Error("{}", describe_check(message, describe, *value));
      return;
    }
    guards_.resize(progress_.end);
    // A word of its own each time: a guard that changed during a launch would stop some of its threads only.
    auto* const word = static_cast<Index*>(batch_memory_.take(sizeof(Index), alignof(Index)));
    auto* const report = failures_->watch_check(*account_, progress_.event, message, describe);
    auto const* const earlier = guard();
    // The verdict itself runs whatever came before.
    bool const was_in_event = std::exchange(in_event_, false);
    record_verdict(*this, static_cast<std::int64_t const*>(least.pointer), earlier, word, report);
    in_event_ = was_in_event;
    guards_[progress_.event] = word;
  }

  void Recorder::debug() {
    debugs_ = true;
    issuer_->debug();
  }

  void Recorder::watch(Watcher* watcher) {
    watcher_ = watcher;
    immediate_ = watcher || capabilities_.is_host;
  }

  void* Recorder::watched_scratch(std::size_t bytes, std::size_t alignment) {
    constexpr auto gap = Watcher::red_zone_bytes;
    auto* const data = static_cast<std::byte*>(scratch_->take(gap + bytes + gap, alignment)) + gap;
    watcher_->add_scratch(data, bytes, blamed_event());
    return data;
  }

  void Recorder::require_device_memory(void const* pointer) const {
    // A queue's owner may bring any memory, and the watcher can name the line that uses it.
    if (!pointer || account_ == &own_account_ || watcher_) return;
    auto const& device = stream_.device().impl();
    if (device.bytes_to_end_of_block(pointer) > 0) return;
    if (device.bytes_to_end_of_block(static_cast<std::byte const*>(pointer) - 1) > 0) return;
    throw Error("a kernel was given a pointer to memory of the host, which a GPU cannot reach; `upload` the values");
  }

  void Recorder::replay_repeats() { issuer_->replays = true; }

  void Recorder::begin_batch(Index events, bool timed) {
    if (in_batch_) throw Error("a batch cannot start inside another");
    failures_->bound_backlog();
    progress_ = {0, checked_size(events)};
    issuer_->timer.enable(timed);
    in_batch_ = true;
    if (immediate_) return;
    device_memory_->hold(stream_);
    pinned_memory_->hold(stream_);
  }

  void Recorder::begin_section(Account& account, Arena* scratch) {
    account_ = &account;
    scratch_ = scratch;
    in_event_ = false;
    progress_.event = 0;
    if (immediate_) return;
    plan_->close_section();
    auto const freed = device_memory_->seal();
    if (!capabilities_.checks_memory) return;
    for (auto const& slab : freed) plan_->start(Group::Kind::poison, nullptr, *account_).poisoned = slab;
    plan_->close_section();
  }

  void Recorder::plan_event(Index event) { plan_->begin_event(event); }

  void Recorder::discard_event() { plan_->discard_event(); }

  void Recorder::issue() {
    if (plan_->size() == 0) return;
    try {
      if (!in_batch_) failures_->bound_backlog();
      issuer_->issue(*plan_);
    } catch (...) {
      plan_->clear();
      throw;
    }
    plan_->clear();
    device_memory_->flush(stream_);
  }

  void Recorder::issue_unless_merging() {
    if (in_batch_ && !debugs_) return;
    issue();
    if (!in_batch_) staging_.release();
  }

  void Recorder::end_batch() noexcept {
    plan_->clear();
    staging_.release();
    batch_memory_.release();
    batch_->end_batch();
    guard_column_ = nullptr;
    guards_.clear();
    forget_open_sizes();
    issuer_->timer.reset();
    device_memory_->stop_holding(stream_);
    pinned_memory_->stop_holding(stream_);
    in_batch_ = false;
    in_event_ = false;
    progress_ = {0, 1};
    account_ = &own_account_;
    scratch_ = nullptr;
  }

  void Recorder::forget_sizes() noexcept {
    staging_.forget_sizes();
    batch_memory_.forget_sizes();
  }

  bool Recorder::may_have_failures() const { return !failures_->is_empty(); }

  std::vector<KernelFailure> Recorder::take_failures() {
    auto failures = failures_->take();
    if (plan_->size() == 0) kept_kernels_.clear();
    return failures;
  }

  std::vector<TimedCommand> Recorder::take_times() { return issuer_->timer.take(); }

  void Recorder::throw_no_scratch() {
    throw Error("scratch memory exists only inside a module, `batch` or `with_scratch`; make a buffer instead");
  }
}  // namespace sluice::detail
