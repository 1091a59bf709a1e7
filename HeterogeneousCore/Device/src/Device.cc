#include "HeterogeneousCore/Device/interface/Device.h"

#include "HeterogeneousCore/Device/interface/detail/RelaxedCapture.h"
#include "HeterogeneousCore/Device/src/BackendImpl.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    void try_set_current(Backend backend, int index) noexcept {
      try {
        detail::backend_impl(backend).set_current(index);
      } catch (...) {  // NOLINT(bugprone-empty-catch): the next device call reports the fault
      }
    }
  }  // namespace

  int device_count(Backend backend) { return detail::backend_impl(backend).device_count(); }

  std::string why_unavailable(Backend backend) { return detail::backend_impl(backend).why_unavailable(); }

  Device::Device(Backend backend, int index) : backend_(backend), index_(index) {
    int const count = device_count(backend);
    if (count == 0) throw DeviceError("no {} device can be used: {}", name_of(backend), why_unavailable(backend));
    if (index < 0 || index >= count) {
      throw DeviceError("there is no {} device {}; the last is {}", name_of(backend), index, count - 1);
    }
    impl_ = &detail::backend_impl(backend).device(index);
  }

  std::string Device::description() const { return impl_->description(); }

  DeviceProperties Device::properties() const { return impl_->properties(); }

  void Device::set_limits(DeviceLimits const& limits) const { impl_->set_limits(limits); }

  int Device::warp_size() const { return impl_->warp_size(); }

  Device default_device() {
    auto const backend = gpu_backend();
    for (int index = 0; capabilities_of(backend).is_automatic && index < device_count(backend); ++index) {
      Device const device(backend, index);
      if (detail::why_unusable(device).empty()) return device;
    }
    return Device::host();
  }

  std::string detail::why_no_automatic_gpu() {
    auto const backend = gpu_backend();
    if (!capabilities_of(backend).is_automatic) return fmt::format("{} runs only if it is named", name_of(backend));
    return device_count(backend) == 0 ? why_unavailable(backend) : why_unusable(Device(backend));
  }

  std::string detail::why_unusable(Device device) {
    try {
      device.impl().check_usable();
      return {};
    } catch (Error const& error) {
      return error.what();
    }
  }

  Device current_device(Backend backend) {
    return Device(backend, device_count(backend) > 0 ? detail::backend_impl(backend).current() : 0);
  }

  DeviceGuard::DeviceGuard(Device device)
      : device_(device), previous_(detail::backend_impl(device.backend()).current()) {
    if (previous_ != device.index()) detail::backend_impl(device.backend()).set_current(device.index());
    detail::RelaxedCapture::enter(device.backend());
  }

  DeviceGuard::~DeviceGuard() {
    detail::RelaxedCapture::leave(device_.backend());
    if (previous_ != device_.index()) try_set_current(device_.backend(), previous_);
  }

  void detail::make_current(Device device) noexcept { try_set_current(device.backend(), device.index()); }
}  // namespace sluice
