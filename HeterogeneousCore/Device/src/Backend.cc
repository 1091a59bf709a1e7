#include "HeterogeneousCore/Device/src/BackendImpl.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    struct BackendWords {
      std::string_view name;
      std::string_view compiler = {};
      char const* absence = "";
      std::string_view caveat = {};
    };

    BackendWords words_for(Backend backend) {
      switch (backend) {
        case Backend::cpu:
          return {"cpu"};
        case Backend::emulated:
          return {"emulated"};
        case Backend::cuda:
          return {"cuda", "nvcc", "Sluice was built without the CUDA toolkit"};
        case Backend::hip:
          return {"hip", "the HIP compiler", "Sluice was built without SLUICE_HIP",
                  "hip has never run on hardware, so auto does not choose it; check a card with scripts/test --backend "
                  "hip"};
        case Backend::sycl:
          return {"sycl", "the SYCL compiler", "Sluice was built without SLUICE_SYCL",
                  "sycl has run only on Intel's CPU device, so auto does not choose it; check a card with scripts/test "
                  "--backend sycl"};
      }
      throw Error("there is no back end number {}", static_cast<int>(backend));
    }
  }  // namespace

  std::string_view name_of(Backend backend) { return words_for(backend).name; }

  std::string_view caveat_of(Backend backend) { return words_for(backend).caveat; }

  std::optional<Backend> backend_named(std::string_view name) {
    for (auto const backend : all_backends) {
      if (name == name_of(backend)) return backend;
    }
    return std::nullopt;
  }
}  // namespace sluice

namespace sluice::detail {
  std::string_view device_compiler_name() { return words_for(gpu_backend()).compiler; }

  AbsentBackend::AbsentBackend(Backend backend) : reason_(words_for(backend).absence) {}

  void AbsentBackend::refuse() const { throw DeviceError("{}", reason_); }

  BackendImpl& backend_impl(Backend backend) {
    if (backend == Backend::cpu) return cpu_backend();
    if (backend == Backend::emulated) return emulated_backend();
    if (backend == gpu_backend()) return gpu_backend_impl();
    static auto& absent =
        *new std::array{AbsentBackend(Backend::cuda), AbsentBackend(Backend::hip), AbsentBackend(Backend::sycl)};
    return absent[backend == Backend::cuda ? 0 : backend == Backend::hip ? 1 : 2];
  }
}  // namespace sluice::detail
