#include <algorithm>
#include <deque>

#include "HeterogeneousCore/Device/src/BlockSizes.h"
#include "HeterogeneousCore/Device/src/ReuseCache.h"
#include "HeterogeneousCore/Device/src/sycl/SyclStream.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/detail/SharedWorkers.h"

namespace sluice::detail {
  namespace {
    namespace about = sycl::info::device;

    /// What Sluice needs and the device does not have, or null.
    char const* lack_of(sycl::device const& device) {
      if (!device.has(sycl::aspect::usm_device_allocations) || !device.has(sycl::aspect::usm_host_allocations))
        return "unified shared memory";
      if (!device.has(sycl::aspect::fp64)) return "float64";
      if (!device.has(sycl::aspect::atomic64)) return "atomics of 64 bits";
      if (device.get_info<about::max_work_group_size>() < block_threads) return "work-groups of 256 items";
      auto const floats = device.get_info<about::single_fp_config>();
      return std::ranges::count(floats, sycl::info::fp_config::denorm) == 0 ? "subnormal floats" : nullptr;
    }

    class SyclDevice final : public DeviceImpl {
     public:
      explicit SyclDevice(sycl::device device) : device_(std::move(device)) {
        if (device_.is_cpu()) leave_workers_to_device();
      }

      std::string description() const override {
        return fmt::format("{}, {} MiB, through {}", name(), device_.get_info<about::global_mem_size>() >> 20,
                           device_.get_platform().get_info<sycl::info::platform::name>());
      }

      DeviceProperties properties() const override {
        auto const threads = static_cast<int>(device_.get_info<about::max_work_group_size>());
        auto const shared_bytes = device_.get_info<about::local_mem_size>();
        return {.name = name(),
                .memory_bytes = device_.get_info<about::global_mem_size>(),
                .multiprocessors = static_cast<int>(device_.get_info<about::max_compute_units>()),
                .threads_per_multiprocessor = threads,
                .threads_per_block = threads,
                .architecture = "spir64",
                .shared_bytes_per_block = shared_bytes,
                .shared_bytes_per_multiprocessor = shared_bytes,
                .l2_cache_bytes = device_.get_info<about::global_mem_cache_size>()};
      }

      void check_usable() const override {
        if (auto const* const lack = lack_of(device_)) throw DeviceError("it lacks {}", lack);
      }

      // Where the device is the host's processor, the host can reach its memory.
      bool can_run(NativeCall const& call) const override { return call.on_sycl || (call.on_host && device_.is_cpu()); }

      void* allocate(std::size_t bytes, MemoryKind kind) override {
        return kind == MemoryKind::device ? allocate_as(bytes, sycl::usm::alloc::device, "device")
                                          : allocate_as(bytes, sycl::usm::alloc::host, "pinned");
      }

      void deallocate(void* data, std::size_t, MemoryKind) noexcept override {
        {
          std::scoped_lock const lock(mutex_);
          blocks_.remove(data);
        }
        try {
          sycl::free(data, context());
        } catch (sycl::exception const&) {  // NOLINT(bugprone-empty-catch): only a faulted device refuses
        }
      }

      bool has_managed_memory() const override { return device_.has(sycl::aspect::usm_shared_allocations); }
      void* allocate_managed(std::size_t bytes) override {
        return has_managed_memory() ? allocate_as(bytes, sycl::usm::alloc::shared, "managed")
                                    : allocate(bytes, MemoryKind::device);
      }

      // SYCL can only fetch to a device.
      void prefetch(void const* data, std::size_t bytes, MemoryKind to, StreamImpl& stream) override {
        if (to == MemoryKind::device && has_managed_memory()) static_cast<SyclStream&>(stream).prefetch(data, bytes);
      }

      std::size_t bytes_to_end_of_block(void const* data) const override {
        std::scoped_lock const lock(mutex_);
        return blocks_.bytes_to_end(data);
      }

      std::shared_ptr<StreamImpl> stream(Device self) override {
        auto stream = streams_.get(
            [&] { return sycl_check("making a queue", [&] { return std::make_unique<SyclStream>(self, device_); }); });
        stream->forget_failure();
        return stream;
      }

      std::shared_ptr<EventImpl> event() override {
        return events_.get([] { return std::make_unique<SyclEvent>(); });
      }

      std::shared_ptr<void const> load_kernel(std::string const& binary, char const* name) override {
        namespace compiler = sycl::ext::oneapi::experimental;
        auto const* const bytes = reinterpret_cast<std::byte const*>(binary.data());
        return sycl_check("loading a compiled kernel", [&] {
          auto source = compiler::create_kernel_bundle_from_source(context(), compiler::source_language::spirv,
                                                                   std::vector(bytes, bytes + binary.size()));
          // Otherwise a GPU's division and square root may be off in their last bits.
          compiler::build_options const exact(device_.get_backend() == sycl::backend::opencl
                                                  ? "-cl-fp32-correctly-rounded-divide-sqrt"
                                                  : "-ze-fp32-correctly-rounded-divide-sqrt");
          auto built = compiler::build(source, usable_neighbours(), compiler::properties{exact});
          return std::make_shared<sycl::kernel const>(
              built.ext_oneapi_get_kernel(fmt::format("__sycl_kernel_{}", name)));
        });
      }

     private:
      std::string name() const { return device_.get_info<about::name>(); }

      /// One for all devices of a platform, so that each can reach the pinned memory of any.
      sycl::context context() const { return device_.get_platform().khr_get_default_context(); }

      /// A build for all of the context's devices would fail for the sake of one that lacks float64.
      std::vector<sycl::device> usable_neighbours() const {
        auto devices = context().get_devices();
        std::erase_if(devices, [](sycl::device const& device) { return lack_of(device) != nullptr; });
        return devices;
      }

      void* allocate_as(std::size_t bytes, sycl::usm::alloc kind, std::string_view memory) {
        // A runtime on Linux may promise more than there is.
        void* const data = bytes > device_.get_info<about::global_mem_size>() && kind != sycl::usm::alloc::host
                               ? nullptr
                               : sycl_check("an allocation", [&] {
                                   return sycl::aligned_alloc(block_alignment, std::max<std::size_t>(bytes, 1), device_,
                                                              context(), kind);
                                 });
        if (!data) throw OutOfMemory("out of {} memory: {} bytes were asked for", memory, bytes);
        std::scoped_lock const lock(mutex_);
        blocks_.add(data, bytes);
        return data;
      }

      sycl::device device_;
      mutable std::mutex mutex_;
      BlockSizes blocks_;
      ReuseCache<SyclStream> streams_;
      ReuseCache<SyclEvent> events_;
    };

    thread_local int current_sycl_device = 0;

    class SyclBackend final : public BackendImpl {
     public:
      SyclBackend() {
        try {
          auto found = sycl::device::get_devices();
          std::ranges::stable_partition(found, [](sycl::device const& device) { return device.is_gpu(); });
          // Two runtimes may offer the same card, and a job's devices must share a context.
          for (auto const& device : found) {
            if (device.get_platform() == found.front().get_platform()) devices_.emplace_back(device);
          }
          if (devices_.empty()) reason_ = "the SYCL runtime found no device";
        } catch (sycl::exception const& error) {
          reason_ = error.what();
        }
        if (auto const* const selector = std::getenv("ONEAPI_DEVICE_SELECTOR"); selector && !reason_.empty())
          reason_ += fmt::format(" (ONEAPI_DEVICE_SELECTOR is {})", excerpt(selector));
      }

      int device_count() const override { return static_cast<int>(devices_.size()); }
      std::string why_unavailable() const override { return reason_; }
      DeviceImpl& device(int index) override { return devices_[index]; }
      int current() const override { return current_sycl_device; }
      void set_current(int index) override { current_sycl_device = index; }

     private:
      std::deque<SyclDevice> devices_;
      std::string reason_;
    };
  }  // namespace

  BackendImpl& gpu_backend_impl() {
    static auto* const backend = new SyclBackend;
    return *backend;
  }
}  // namespace sluice::detail

sluice::Backend sluice::gpu_backend() { return Backend::sycl; }
