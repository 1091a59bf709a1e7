#include "HeterogeneousCore/Device/src/cuda/Runtime.h"

#include <array>

#include "HeterogeneousCore/Device/src/cuda/driver/Driver.h"

namespace sluice::detail {
  std::size_t bytes_to_end_of_allocation(void const* data) {
    auto* const get_attributes = SLUICE_DRIVER_FUNCTION(cuPointerGetAttributes);
    CUdeviceptr start = 0;
    std::size_t size = 0;
    std::array attributes{CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    std::array<void*, attributes.size()> values{&start, &size};
    auto const address = reinterpret_cast<CUdeviceptr>(data);
    if (!get_attributes ||
        get_attributes(attributes.size(), attributes.data(), values.data(), address) != CUDA_SUCCESS) {
      return 0;
    }
    return address >= start && address - start < size ? size - (address - start) : 0;
  }
}  // namespace sluice::detail
