#include "HeterogeneousCore/Launch/interface/Recorder.h"

#include <utility>

#include "HeterogeneousCore/Device/interface/DeviceImpl.h"
#include "HeterogeneousCore/Launch/src/Issuer.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    // A program that never waits must not pile up overflow reports without bound.
    constexpr std::size_t most_launches_watched = 4096;

    std::shared_ptr<HoldingResource> holding(std::shared_ptr<MemoryResource> upstream, MemoryKind kind,
                                             Stream const& stream) {
      check_resource(*upstream, kind, stream);
      return std::make_shared<HoldingResource>(std::move(upstream));
    }
  }  // namespace

  Recorder::Recorder(Stream stream, std::shared_ptr<MemoryResource> device_memory,
                     std::shared_ptr<MemoryResource> pinned_memory)
      : stream_(std::move(stream)),
        backend_(stream_.device().backend()),
        immediate_(backend_ == Backend::cpu),
        device_memory_(holding(std::move(device_memory), MemoryKind::device, stream_)),
        pinned_memory_(holding(std::move(pinned_memory), MemoryKind::pinned, stream_)),
        staging_(*this, MemoryKind::pinned),
        plan_(std::make_unique<Plan>()),
        issuer_(std::make_unique<Issuer>(*this, counts_)) {}

  Recorder::~Recorder() {
    stream_.drain();
    end_batch();
  }

  void Recorder::launch(KernelInfo const& kernel, void const* row) {
    auto const extent = *static_cast<Extent const*>(row);
    if (checked_size(extent.capacity()) == 0 && !extent.device_pointer()) return;
    ++counts_.launches_recorded;
    if (immediate_) return run_at_once(kernel, row, extent);
    if (backend_ == Backend::cuda && !kernel.cuda_entry) {
      throw Error("kernel '{}' has no device code; compile its file with nvcc, as a .cu file", kernel_name(kernel));
    }
    plan_->join(Group::Kind::launch, &kernel, label_).add_row(row, progress_.event);
    issue_unless_in_batch();
  }

  void Recorder::run_at_once(KernelInfo const& kernel, void const* row, Extent extent) {
    ++counts_.launches_issued;
    Index overflow = 0;
    stream_.submit().launch(kernel, {nullptr, nullptr, &overflow, 1, 1, 1}, row);
    if (overflow != 0) overflows_.push_back({label_, &kernel, progress_.event, overflow, extent.capacity()});
  }

  void Recorder::copy(void* to, void const* from, std::size_t bytes) {
    if (bytes == 0 || to == from) return;
    ++counts_.copies_recorded;
    if (immediate_) {
      ++counts_.copies_issued;
      return stream_.submit().copy(to, from, bytes);
    }
    plan_->join(Group::Kind::copy, nullptr, label_)
        .copies.push_back({static_cast<std::byte*>(to), static_cast<std::byte const*>(from), bytes});
    issue_unless_in_batch();
  }

  void Recorder::upload(void* to, void const* from, std::size_t bytes) {
    if (bytes == 0) return;
    // The caller's memory may be gone by the time that the copy runs.
    if (!immediate_) from = std::memcpy(staging(bytes, alignof(std::max_align_t)), from, bytes);
    copy(to, from, bytes);
  }

  void Recorder::native(NativeCall call) {
    if (backend_ == Backend::cuda ? !call.on_cuda : !call.on_host) {
      throw Error(
          "a native call has no form for the {} back end; `native` takes one callable for CUDA, then one for "
          "the host",
          name_of(backend_));
    }
    ++counts_.launches_recorded;
    if (immediate_) {
      ++counts_.launches_issued;
      return stream_.submit().native(call);
    }
    plan_->start(Group::Kind::native, nullptr, label_).native = std::move(call);
    issue_unless_in_batch();
  }

  void Recorder::begin_batch(Index events) {
    if (in_batch_) throw Error("a batch cannot start inside another");
    progress_ = {0, checked_size(events)};
    in_batch_ = true;
    if (immediate_) return;
    device_memory_->hold();
    pinned_memory_->hold();
  }

  void Recorder::begin_section(std::string_view label, Arena* scratch) {
    label_ = label;
    scratch_ = scratch;
    if (immediate_) return;
    plan_->close_section();
    auto const freed = device_memory_->seal();
    if (backend_ != Backend::emulated) return;
    for (auto const& slab : freed) plan_->start(Group::Kind::poison, nullptr, label_).poisoned = slab;
    plan_->close_section();
  }

  void Recorder::begin_event(Index event) {
    progress_.event = event;
    plan_->begin_event(event);
  }

  void Recorder::discard_event() { plan_->discard_event(); }

  void Recorder::issue() {
    if (plan_->size() == 0) return;
    try {
      if (issuer_->overflows.launches_watched() >= most_launches_watched) {
        stream_.wait();
        issuer_->overflows.collect(overflows_);
      }
      issuer_->issue(*plan_);
    } catch (...) {
      plan_->clear();
      throw;
    }
    plan_->clear();
    device_memory_->flush(stream_);
  }

  void Recorder::issue_unless_in_batch() {
    if (in_batch_) return;
    issue();
    staging_.release();
  }

  void Recorder::end_batch() noexcept {
    plan_->clear();
    staging_.release();
    device_memory_->stop_holding(stream_);
    pinned_memory_->stop_holding(stream_);
    in_batch_ = false;
    progress_ = {0, 1};
    label_ = {};
    scratch_ = nullptr;
  }

  std::vector<Overflow> Recorder::take_overflows() {
    issuer_->overflows.collect(overflows_);
    return std::exchange(overflows_, {});
  }

  void Recorder::throw_no_scratch() {
    throw Error("scratch memory exists only inside a module, `batch` or `with_scratch`; make a buffer instead");
  }
}  // namespace sluice::detail
