// Stands in for a back end of GPUs in a build without a device compiler.

#include "HeterogeneousCore/Device/src/BackendImpl.h"

sluice::Backend sluice::gpu_backend() { return Backend::cuda; }

sluice::detail::BackendImpl& sluice::detail::gpu_backend_impl() {
  static auto* const backend = new AbsentBackend(gpu_backend());
  return *backend;
}
