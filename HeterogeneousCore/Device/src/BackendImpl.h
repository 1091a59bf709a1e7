#pragma once

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"

namespace sluice::detail {
  class BackendImpl {
   public:
    virtual ~BackendImpl() = default;
    virtual int device_count() const = 0;
    virtual std::string why_unavailable() const { return {}; }
    virtual DeviceImpl& device(int index) = 0;
    virtual int current() const = 0;
    virtual void set_current(int index) = 0;
  };

  /// One that this build lacks.
  class AbsentBackend final : public BackendImpl {
   public:
    explicit AbsentBackend(Backend backend);
    int device_count() const override { return 0; }
    std::string why_unavailable() const override { return reason_; }
    [[noreturn]] DeviceImpl& device(int) override { refuse(); }
    [[noreturn]] int current() const override { refuse(); }
    [[noreturn]] void set_current(int) override { refuse(); }

   private:
    [[noreturn]] void refuse() const;

    char const* reason_;
  };

  /// These live until the process ends, so that no device call runs in a static destructor.
  BackendImpl& cpu_backend();
  /// That of `gpu_backend()`. Each folder of such a back end defines both, and a build takes one.
  BackendImpl& gpu_backend_impl();
  BackendImpl& emulated_backend();
  BackendImpl& backend_impl(Backend backend);

  struct CudaRuntime {
    int major_version = 0;
    void const* function = nullptr;  ///< Any of its own, which tells where it lies.
  };
  CudaRuntime cuda_runtime();

  /// With CUDA's own number for it.
  std::pair<std::shared_ptr<StreamImpl>, std::uint64_t> borrow_cuda_stream(Device device, cudaStream_t stream);

  /// Ordinary host memory, aligned to `block_alignment`. Throws `OutOfMemory`.
  void* allocate_host(std::size_t bytes);
  void deallocate_host(void* data) noexcept;
  /// The machine's physical memory.
  std::size_t host_memory_bytes();
}  // namespace sluice::detail
