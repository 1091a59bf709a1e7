#include "HeterogeneousCore/Device/interface/Stream.h"

#include <tuple>

#include "HeterogeneousCore/Device/src/BackendImpl.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    std::atomic<std::uint64_t> streams_made = 0;

    /// Without the commands that are being given right now.
    std::uint64_t whole_commands(detail::StreamImpl const& stream) {
      return stream.position / detail::StreamImpl::step * detail::StreamImpl::step;
    }

    /// Racing threads may leave the lower of their values, which errs on the safe side.
    void note_reached(detail::StreamImpl& stream, std::uint64_t position) {
      if (position > stream.reached) stream.reached = position;
    }
  }  // namespace

  detail::StreamImpl::StreamImpl(Device owner) : device(owner), number(++streams_made) {}

  bool ReadyEvent::done() const { return !impl_ || impl_->done(); }

  void ReadyEvent::wait() const {
    if (impl_) impl_->wait();
  }

  Stream::Stream(Device device) : impl_(device.impl().stream(device)), device_(device), id_(impl_->number) {
    // What its last user gave it counts as one command.
    if (impl_->exposed.exchange(false)) impl_->position += detail::StreamImpl::step;
  }

  Stream::Stream(Device device, cudaStream_t stream) : device_(device) {
    if (device.backend() != Backend::cuda) {
      throw Error("a CUDA stream cannot serve a device of the {} back end", name_of(device.backend()));
    }
    std::tie(impl_, id_) = detail::borrow_cuda_stream(device, stream);
    id_ |= borrowed_bit;
    impl_->exposed = true;
  }

  cudaStream_t Stream::cuda_handle() const {
    auto* const handle = impl_->cuda_handle();
    if (handle) impl_->exposed = true;
    return handle;
  }

  ReadyEvent Stream::record() const {
    ReadyEvent event;
    event.impl_ = impl_->device.impl().event();
    if (event.impl_) {
      event.impl_->position = whole_commands(*impl_);
      impl_->record(*event.impl_);
    }
    return event;
  }

  void Stream::wait_for(ReadyEvent const& event) const {
    if (event.impl_) submit()->wait_for(*event.impl_);
  }

  void Stream::wait() const {
    auto const position = whole_commands(*impl_);
    impl_->wait();
    note_reached(*impl_, position);
  }

  void Stream::drain() const noexcept {
    try {
      if (!known_idle()) wait();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the next wait reports the fault
    }
  }

  bool Stream::known_idle() const {
    return impl_->device.backend() == Backend::cpu || (!impl_->exposed && impl_->reached == impl_->position);
  }

  bool Stream::has_reached(ReadyEvent const& event) const {
    if (!event.done()) return false;
    if (event.impl_) note_reached(*impl_, event.impl_->position);
    return true;
  }

  detail::Submission Stream::submit() const { return detail::Submission(*impl_); }

  Stream const& detail::service_stream(Device device) {
    auto& impl = device.impl();
    std::call_once(impl.service_stream_made, [&] { impl.service_stream.emplace(device); });
    return impl.service_stream.value();  // NOLINT(bugprone-unchecked-optional-access)
  }
}  // namespace sluice
