#include "HeterogeneousCore/Framework/interface/BatchContext.h"

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"

namespace sluice::detail {
  void BatchContext::call_now(std::function<void(cudaStream_t)> const& call) {
    if (device().backend() != Backend::cuda) {
      wait();
      return call(nullptr);
    }
    recorder().issue();
    recorder().stream().submit()->native({call, {}});
  }

  void BatchContext::wait() {
    recorder().issue();
    recorder().stream().wait();
  }
}  // namespace sluice::detail
