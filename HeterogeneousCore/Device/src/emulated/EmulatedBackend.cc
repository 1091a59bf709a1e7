#include <array>

#include "HeterogeneousCore/Device/src/ReuseCache.h"
#include "HeterogeneousCore/Device/src/emulated/EmulatedStream.h"

namespace sluice::detail {
  namespace {
    constexpr int emulated_devices = 8;

    class EmulatedDevice final : public DeviceImpl {
     public:
      std::string description() const override { return "a pretend GPU, for finding asynchronous bugs"; }
      void* allocate(std::size_t bytes, MemoryKind kind) override { return state.allocate(bytes, kind); }
      void deallocate(void* data, std::size_t bytes, MemoryKind kind) noexcept override {
        state.deallocate(data, bytes, kind);
      }
      std::size_t bytes_to_end_of_block(void const* data) const override { return state.bytes_to_end_of_block(data); }
      std::shared_ptr<StreamImpl> stream(Device self) override {
        return streams_.get([&] { return std::make_unique<EmulatedStream>(self, state); });
      }
      std::shared_ptr<EventImpl> event() override {
        return events_.get([&] { return std::make_unique<EmulatedEvent>(state); });
      }

      EmulatedState state;

     private:
      ReuseCache<EmulatedStream> streams_;
      ReuseCache<EmulatedEvent> events_;
    };

    thread_local int current_index = 0;

    class EmulatedBackend final : public BackendImpl {
     public:
      int device_count() const override { return emulated_devices; }
      DeviceImpl& device(int index) override { return devices[index]; }
      int current() const override { return current_index; }
      void set_current(int index) override { current_index = index; }

      std::array<EmulatedDevice, emulated_devices> devices;
    };

    EmulatedBackend& instance() {
      static auto* const backend = new EmulatedBackend;
      return *backend;
    }
  }  // namespace

  BackendImpl& emulated_backend() { return instance(); }
}  // namespace sluice::detail

void sluice::emulated::configure(Options const& options) {
  for (auto& device : detail::instance().devices) device.state.configure(options);
}
