#include <fmt/format.h>

#include <cstring>

#include "HeterogeneousCore/Device/interface/detail/Topology.h"
#include "HeterogeneousCore/Device/src/BackendImpl.h"
#include "HeterogeneousCore/Device/src/cpu/HostLaunch.h"

namespace sluice::detail {
  namespace {
    class CpuStream final : public StreamImpl {
     public:
      using StreamImpl::StreamImpl;

      void copy(void* to, void const* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }

      // Nothing is merged here, so a launch has one row.
      void launch(KernelInfo const& kernel, Grid const& grid, void const* first_row) override {
        run_on_host(kernel, first_row, grid);
      }

      void native(NativeCall const& call) override { call.on_host(); }
      void record(EventImpl&) override {}
      void wait_for(EventImpl& event) override { event.wait(); }
      void wait() override {}
    };

    class CpuDevice final : public DeviceImpl {
     public:
      std::string description() const override {
        return fmt::format("{}, {} usable threads", cpu_model(), usable_threads());
      }
      DeviceProperties properties() const override {
        return {.name = cpu_model(), .memory_bytes = host_memory_bytes(), .multiprocessors = usable_threads()};
      }
      void* allocate(std::size_t bytes, MemoryKind) override { return allocate_host(bytes); }
      void deallocate(void* data, std::size_t, MemoryKind) noexcept override { deallocate_host(data); }
      std::shared_ptr<StreamImpl> stream(Device self) override { return std::make_shared<CpuStream>(self); }
      // All work is done by the time it could be marked.
      std::shared_ptr<EventImpl> event() override { return nullptr; }
    };

    class CpuBackend final : public BackendImpl {
     public:
      int device_count() const override { return 1; }
      DeviceImpl& device(int) override { return device_; }
      int current() const override { return 0; }
      void set_current(int) override {}

     private:
      CpuDevice device_;
    };
  }  // namespace

  BackendImpl& cpu_backend() {
    static auto* const backend = new CpuBackend;
    return *backend;
  }
}  // namespace sluice::detail
