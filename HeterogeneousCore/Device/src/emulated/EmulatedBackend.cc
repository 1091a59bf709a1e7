#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>

#include "HeterogeneousCore/Device/src/ReuseCache.h"
#include "HeterogeneousCore/Device/src/emulated/EmulatedStream.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

namespace sluice::detail {
  namespace {
    constexpr int emulated_devices = 8;
    // What CUDA documents as its defaults.
    constexpr DeviceLimits initial_limits{.stack_bytes = 1 << 10, .heap_bytes = 8 << 20, .printf_bytes = 1 << 20};

    int checked_warp_size(std::string_view setting, std::string_view size) {
      if (size != "32" && size != "64")
        throw ConfigError("{}: an emulated warp has 32 or 64 threads, not {}", setting, excerpt(size));
      return size == "32" ? 32 : 64;
    }

    int usual_warp_size() {
      char const* const chosen = std::getenv("SLUICE_EMULATED_WARP");
      return checked_warp_size("SLUICE_EMULATED_WARP", chosen && *chosen ? chosen : "32");
    }

    class EmulatedGraph final : public LaunchGraph {
     public:
      explicit EmulatedGraph(std::span<KernelLaunch const> launches) : launches_(launches.begin(), launches.end()) {}

      void change(std::size_t place, KernelLaunch const& launch) override { launches_[place].assign(launch); }
      void launch(StreamImpl& stream) override {
        for (auto const& [kernel, grid, first_row] : launches_) stream.launch(*kernel, grid, first_row.data());
      }

     private:
      std::vector<KeptLaunch> launches_;
    };

    class EmulatedDevice final : public DeviceImpl {
     public:
      std::string description() const override { return "a pretend GPU, for finding asynchronous bugs"; }
      DeviceProperties properties() const override {
        std::scoped_lock const lock(mutex_);
        return {.name = "emulated", .memory_bytes = std::min(memory_bytes_, host_memory_bytes()), .limits = limits_};
      }
      int warp_size() const override { return warp_size_; }
      void set_limits(DeviceLimits const& limits) override {
        std::scoped_lock const lock(mutex_);
        if (limits.stack_bytes) limits_.stack_bytes = limits.stack_bytes;
        if (limits.heap_bytes) limits_.heap_bytes = limits.heap_bytes;
        if (limits.printf_bytes) limits_.printf_bytes = limits.printf_bytes;
      }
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
      std::unique_ptr<LaunchGraph> make_graph(std::span<KernelLaunch const> launches) override {
        return std::make_unique<EmulatedGraph>(launches);
      }

      void configure(emulated::Options const& options) {
        warp_size_ = checked_warp_size("warp_size", std::to_string(options.warp_size.value_or(usual_warp_size())));
        state.configure(options);
        std::scoped_lock const lock(mutex_);
        memory_bytes_ = options.device_bytes;
        limits_ = initial_limits;
      }

      EmulatedState state;

     private:
      std::atomic<int> warp_size_ = usual_warp_size();
      mutable std::mutex mutex_;
      std::size_t memory_bytes_ = emulated::Options().device_bytes;
      DeviceLimits limits_ = initial_limits;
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
  for (auto& device : detail::instance().devices) device.configure(options);
}

std::size_t sluice::emulated::live_blocks() {
  std::size_t blocks = 0;
  for (auto const& device : detail::instance().devices) blocks += device.state.live_blocks();
  return blocks;
}
