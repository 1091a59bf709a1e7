#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "HeterogeneousCore/Device/interface/Context.h"
#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Device/interface/detail/Interop.h"
#include "python/src/Bindings.h"

namespace sluice::python {
  namespace {
    Backend backend_of(std::string_view name) {
      if (auto const backend = backend_named(name)) return *backend;
      throw ValueError("there is no back end '{}'; choose cpu, cuda, hip, sycl or emulated", name);
    }

    std::uintptr_t handle_of(Stream const& stream) { return reinterpret_cast<std::uintptr_t>(stream.cuda_handle()); }

    /// Python ends its scopes by a call.
    struct ContextScope {
      std::optional<ContextGuard> guard;
    };
  }  // namespace

  void bind_devices(nb::module_& module) {
    nb::class_<Device>(module, "Device")
        .def("__init__",
             [](Device* self, std::string_view backend, int index) { new (self) Device(backend_of(backend), index); })
        .def_prop_ro("backend", [](Device device) { return name_of(device.backend()); })
        .def_prop_ro("index", &Device::index)
        .def_prop_ro("_is_host", [](Device device) { return device.capabilities().is_host; })
        .def_prop_ro("_has_cuda_streams", [](Device device) { return device.capabilities().has_cuda_streams; })
        .def_prop_ro("_bus_id", [](Device device) { return device.impl().bus_id(); })
        .def_prop_ro("description", &Device::description);
    module.def(
        "device_count", [](std::string_view backend) { return device_count(backend_of(backend)); }, WithoutGil());
    module.def("gpu_backend", [] { return name_of(gpu_backend()); });
    module.def("primary_context", &primary_context, WithoutGil());
    module.def("gpu_of", [](std::uintptr_t address) { return detail::gpu_of(to_pointer(address)); });
    module.def("current_stream", [](Device device) { return handle_of(current_stream(device)); });
    module.def("follow_stream", [](Device device, std::uintptr_t handle) {
      ContextGuard const guard(device);
      order_after(current_stream(device), Stream(device, static_cast<cudaStream_t>(to_pointer(handle))));
    });
    module.def("has_used_devices", &has_used_devices);
    module.def("wait_for_gpu", &detail::wait_for_gpu, WithoutGil());

    nb::class_<ContextScope>(module, "ContextScope")
        .def("__init__", [](ContextScope* self, Device device) { (new (self) ContextScope)->guard.emplace(device); })
        .def("close", [](ContextScope& scope) { scope.guard.reset(); });
  }
}  // namespace sluice::python
