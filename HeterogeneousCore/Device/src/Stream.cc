#include "HeterogeneousCore/Device/interface/Stream.h"

#include <algorithm>

#include "HeterogeneousCore/Device/src/BackendImpl.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  bool ReadyEvent::done() const { return !impl_ || impl_->done(); }

  void ReadyEvent::wait() const {
    if (impl_) impl_->wait();
  }

  Stream::Stream(Device device) : impl_(device.impl().stream(device)) {}

  Stream::Stream(Device device, cudaStream_t stream) {
    if (device.backend() != Backend::cuda) {
      throw Error("a CUDA stream cannot serve a device of the {} back end", name_of(device.backend()));
    }
    impl_ = detail::borrow_cuda_stream(device, stream);
    impl_->foreign = true;
  }

  Device Stream::device() const { return impl_->device; }

  ReadyEvent Stream::record() const {
    ReadyEvent event;
    event.impl_ = impl_->device.impl().event();
    if (event.impl_) {
      impl_->record(*event.impl_);
      event.impl_->position = impl_->position;
    }
    return event;
  }

  void Stream::wait_for(ReadyEvent const& event) const {
    if (event.impl_) submit().wait_for(*event.impl_);
  }

  void Stream::wait() const {
    impl_->wait();
    impl_->reached = impl_->position;
  }

  void Stream::drain() const noexcept {
    try {
      if (!known_idle()) wait();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the next wait reports the fault
    }
  }

  bool Stream::known_idle() const {
    return impl_->device.backend() == Backend::cpu || (!impl_->foreign && impl_->reached == impl_->position);
  }

  bool Stream::has_reached(ReadyEvent const& event) const {
    if (!event.done()) return false;
    if (event.impl_) impl_->reached = std::max(impl_->reached, event.impl_->position);
    return true;
  }

  detail::StreamImpl& Stream::submit() const {
    ++impl_->position;
    return *impl_;
  }
}  // namespace sluice
