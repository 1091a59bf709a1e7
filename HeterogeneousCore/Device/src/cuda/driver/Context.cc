#include "HeterogeneousCore/Device/interface/Context.h"

#include <dlfcn.h>

#include <map>
#include <mutex>

#include "HeterogeneousCore/Device/interface/detail/RelaxedCapture.h"
#include "HeterogeneousCore/Device/src/cuda/driver/Driver.h"

namespace sluice {
  void* detail::find_driver_function(char const* name) {
    static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    return driver ? dlsym(driver, name) : nullptr;
  }

  std::uint64_t primary_context(Device device) {
    if (device.backend() != Backend::cuda) return 0;
    static std::mutex mutex;
    static auto* const retained = new std::map<int, CUcontext>;
    std::scoped_lock const lock(mutex);
    auto& context = (*retained)[device.index()];
    if (!context) {
      CUdevice gpu = 0;
      SLUICE_CALL_DRIVER(cuDeviceGet, &gpu, device.index());
      SLUICE_CALL_DRIVER(cuDevicePrimaryCtxRetain, &context, gpu);
    }
    return reinterpret_cast<std::uint64_t>(context);
  }

  ContextGuard::ContextGuard(Device device) : pushed_(device.backend() == Backend::cuda) {
    if (!pushed_) return;
    SLUICE_CALL_DRIVER(cuCtxPushCurrent, reinterpret_cast<CUcontext>(primary_context(device)));
    detail::RelaxedCapture::enter(Backend::cuda);
  }

  ContextGuard::~ContextGuard() {
    if (!pushed_) return;
    detail::RelaxedCapture::leave(Backend::cuda);
    CUcontext popped = nullptr;
    SLUICE_DRIVER_FUNCTION(cuCtxPopCurrent)(&popped);
  }
}  // namespace sluice
