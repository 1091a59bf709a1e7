#pragma once

#include <string>

#include "HeterogeneousCore/Device/interface/Backend.h"
#include "HeterogeneousCore/Device/interface/DeviceProperties.h"

namespace sluice {
  namespace detail {
    class DeviceImpl;
  }

  /// A cheap handle to one device of one back end.
  class SLUICE_API Device {
   public:
    /// Throws `DeviceError`, with the reason, if there is no such device.
    explicit Device(Backend backend, int index = 0);

    /// The one device of the `cpu` back end.
    static Device host() { return Device(Backend::cpu); }

    Backend backend() const { return backend_; }
    int index() const { return index_; }

    Capabilities capabilities() const { return capabilities_of(backend_); }

    /// The threads that run in lockstep, as in `properties()`. It makes no device call after the first.
    int warp_size() const;

    /// Its model and size, for people to read.
    std::string description() const;

    /// Asks the device anew at each call. Throws `DeviceError` if it does not answer.
    DeviceProperties properties() const;

    /// Changes those limits that are given, for the whole process. `cpu` has none, and ignores them.
    /// Throws `DeviceError` if the device refuses, as a GPU does for a heap or buffer that a kernel has already used.
    void set_limits(DeviceLimits const& limits) const;

    bool operator==(Device const& other) const { return impl_ == other.impl_; }

    detail::DeviceImpl& impl() const { return *impl_; }

   private:
    Backend backend_;
    int index_;
    detail::DeviceImpl* impl_ = nullptr;
  };

  /// 0 for a back end of GPUs on a machine without a driver or a card, and in a build without its compiler.
  SLUICE_API int device_count(Backend backend);

  /// Why `device_count` is 0; empty if it is not.
  SLUICE_API std::string why_unavailable(Backend backend);

  /// The first GPU that works, if its back end `is_automatic`, or else the CPU.
  SLUICE_API Device default_device();

  namespace detail {
    /// Why kernels cannot run on a device that exists; empty if they can.
    SLUICE_API std::string why_unusable(Device device);

    /// Why `default_device` is the CPU.
    SLUICE_API std::string why_no_automatic_gpu();

    /// For messages: what compiles the kernels of `gpu_backend`.
    SLUICE_API std::string_view device_compiler_name();

    /// For a job's threads. Otherwise their guards would go back to device 0, and so open a context on it.
    SLUICE_API void make_current(Device device) noexcept;
  }  // namespace detail

  /// The calling thread's current device of that back end.
  SLUICE_API Device current_device(Backend backend);

  /// Makes a device current for the calling thread, and restores the earlier one at the end of the scope.
  class SLUICE_API DeviceGuard {
   public:
    explicit DeviceGuard(Device device);
    ~DeviceGuard();
    DeviceGuard(DeviceGuard const&) = delete;
    DeviceGuard& operator=(DeviceGuard const&) = delete;

   private:
    Device device_;
    int previous_;
  };
}  // namespace sluice
