// Only CUDA's and HIP's runtimes capture graphs.

#include "HeterogeneousCore/Device/interface/detail/RelaxedCapture.h"

namespace sluice::detail {
  void RelaxedCapture::enter(Backend) noexcept {}
  void RelaxedCapture::leave(Backend) noexcept {}
}  // namespace sluice::detail
