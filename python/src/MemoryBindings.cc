#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <map>
#include <mutex>

#include "HeterogeneousCore/Device/interface/Context.h"
#include "HeterogeneousCore/Device/interface/detail/Interop.h"
#include "HeterogeneousCore/Memory/interface/ArenaResource.h"
#include "HeterogeneousCore/Memory/interface/AsyncResource.h"
#include "HeterogeneousCore/Memory/interface/BinningResource.h"
#include "HeterogeneousCore/Memory/interface/CachingResource.h"
#include "HeterogeneousCore/Memory/interface/CurrentResource.h"
#include "HeterogeneousCore/Memory/interface/LimitingAdaptor.h"
#include "HeterogeneousCore/Memory/interface/LoggingAdaptor.h"
#include "HeterogeneousCore/Memory/interface/ManagedResource.h"
#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Memory/interface/StatisticsAdaptor.h"
#include "HeterogeneousCore/Memory/interface/ThreadSafeAdaptor.h"
#include "python/src/Bindings.h"
#include "python/src/BorrowedQueue.h"

namespace sluice::python {
  namespace {
    /// Held by value, so that no thread needs the GIL to let go of a resource.
    struct Resource {
      template <class Kind>
      Kind& as() const {
        if (auto* const found = dynamic_cast<Kind*>(resource.get())) return *found;
        throw nb::type_error("the resource is of another kind");
      }

      template <class F>
      auto as_pool(F f) const {
        auto* const arena = dynamic_cast<ArenaResource*>(resource.get());
        return arena ? f(*arena) : f(as<PoolResource>());
      }

      std::shared_ptr<MemoryResource> resource;
    };

    template <class Kind, class... Args>
    Resource make(Args const&... args) {
      return {std::make_shared<Kind>(args...)};
    }

    template <class Kind>
    Resource make_pool(Resource const& upstream, std::size_t initial_bytes, std::size_t maximum_bytes) {
      ContextGuard const guard(upstream.resource->device());
      return make<Kind>(upstream.resource, initial_bytes, maximum_bytes);
    }

    /// Memory for another library, which follows the order of the stream that it was asked for on.
    struct Block {
      Block(std::shared_ptr<MemoryResource> const& resource, std::size_t bytes, Stream const& stream)
          : data(resource->allocate(bytes, stream), {resource, stream, bytes}) {}

      std::unique_ptr<void, detail::ReturnToResource> data;
    };

    Block allocate_block(int gpu, std::size_t bytes, cudaStream_t stream) {
      auto const device = detail::cuda_device(gpu);
      return {device_memory(device), bytes, Stream(device, stream)};
    }

    struct TorchBlocks {
      std::mutex mutex;
      std::map<void*, Block> live;
    };

    TorchBlocks& torch_blocks() {
      static auto* const blocks = new TorchBlocks;
      return *blocks;
    }
  }  // namespace

  void bind_memory(nb::module_& module) {
    using Self = Resource const&;
    nb::class_<Resource>(module, "Resource")
        .def_prop_ro("device", [](Self self) { return self.resource->device(); })
        .def(
            "empty",
            [](Self self, std::vector<std::int64_t> const& shape, std::string_view type, bool fortran) {
              return AnyArray::empty(to_shape(shape), DType::named(type), self.resource->device(),
                                     fortran ? Order::fortran : Order::c, self.resource);
            },
            WithoutGil())
        .def(
            "release", [](Self self) { self.as_pool([](auto& pool) { pool.release(); }); }, WithoutGil())
        .def("held_bytes", [](Self self) { return self.as_pool([](auto& pool) { return pool.held_bytes(); }); })
        .def("counts",
             [](Self self) {
               auto const bytes = self.as<StatisticsAdaptor>().bytes();
               return nb::make_tuple(bytes.live, bytes.peak, bytes.total);
             })
        .def("flush_log", [](Self self) { self.as<LoggingAdaptor>().log().flush(); })
        .def_static("current", [](Device device) { return Resource{device_memory(device)}; })
        .def_static("shared_pinned", [](Device device) { return Resource{pinned_memory(device)}; })
        .def_static("set_current",
                    [](Device device, Self chosen) {
                      set_current_resource(device, chosen.resource);
                      BorrowedQueue::forget_all();
                    })
        .def_static("direct", &make<DirectResource, Device>)
        .def_static("pinned", [](Device device) { return make<DirectResource>(device, MemoryKind::pinned); })
        .def_static("managed", &make<ManagedResource, Device>)
        .def_static("driver_pool", &make<AsyncResource, Device>)
        .def_static("pool", &make_pool<PoolResource>, WithoutGil())
        .def_static("arena", &make_pool<ArenaResource>, WithoutGil())
        .def_static("binning", [](Self upstream) { return make<BinningResource>(upstream.resource); })
        .def_static(
            "caching",
            [](Self upstream) { return make<ThreadSafeAdaptor>(make<CachingResource>(upstream.resource).resource); })
        .def_static("limiting",
                    [](Self upstream, std::size_t bytes) { return make<LimitingAdaptor>(upstream.resource, bytes); })
        .def_static("statistics", [](Self upstream) { return make<StatisticsAdaptor>(upstream.resource); })
        .def_static("logging", [](Self upstream, std::filesystem::path const& path) {
          return make<LoggingAdaptor>(upstream.resource, path);
        });

    nb::class_<Block>(module, "Block").def_prop_ro("address", [](Block const& block) {
      return reinterpret_cast<std::uintptr_t>(block.data.get());
    });
    module.def(
        "allocate_block",
        [](int gpu, std::size_t bytes, std::uintptr_t stream) {
          return allocate_block(gpu, bytes, static_cast<cudaStream_t>(to_pointer(stream)));
        },
        WithoutGil());
  }

  // PyTorch finds these two by name.
  extern "C" SLUICE_API void* sluice_torch_allocate(std::size_t bytes, int gpu, cudaStream_t stream) {
    auto block = allocate_block(gpu, bytes, stream);
    void* const data = block.data.get();
    std::scoped_lock const lock(torch_blocks().mutex);
    if (data) torch_blocks().live.emplace(data, std::move(block));
    return data;
  }

  extern "C" SLUICE_API void sluice_torch_free(void* data, std::size_t, int, cudaStream_t) {
    std::scoped_lock const lock(torch_blocks().mutex);
    torch_blocks().live.erase(data);
  }
}  // namespace sluice::python
