#include "HeterogeneousCore/Device/src/cuda/Runtime.h"

#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  void throw_cuda_error(cudaError_t status, char const* call, char const* file, int line) {
    // The runtime keeps the last error until it is read, and would report it again after a later, sound call.
    static_cast<void>(cudaGetLastError());
    std::string_view const path = file;
    auto const message = fmt::format("{} failed at {}:{}: {} ({})", call, path.substr(path.rfind('/') + 1), line,
                                     cudaGetErrorString(status), cudaGetErrorName(status));
    if (status == cudaErrorMemoryAllocation) throw OutOfMemory("{}", message);
    throw DeviceError("{}", message);
  }
}  // namespace sluice::detail
