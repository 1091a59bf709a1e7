#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <vector>

#include "python/src/AnyArray.h"
#include "python/src/Owners.h"

namespace sluice::python {
  using WithoutGil = nb::call_guard<GilRelease>;

  /// A code is a `DLDeviceType` or an `ArrowDeviceType`, which have the same numbers.
  Device device_of_code(std::int32_t type, std::int64_t id);
  std::int32_t code_of(Device device);

  inline void* to_pointer(std::uintptr_t address) {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  Shape to_shape(std::vector<std::int64_t> const& values);
  nb::tuple to_tuple(Shape const& axes, std::int64_t unit = 1);

  /// Another library's memory. `strides` are in bytes, and null for C order. Throws unless the elements are aligned.
  AnyArray wrap(std::shared_ptr<Storage> storage, void* data, DType const& type, Shape const& shape,
                std::int64_t const* strides, bool is_read_only);

  /// For `Array`'s type.
  PyType_Slot const* buffer_slots();

  void bind_arrays(nb::module_& module);
  void bind_arrow(nb::module_& module);
  void bind_buffers(nb::module_& module);
  void bind_calls(nb::module_& module);
  void bind_configurations(nb::module_& module);
  void bind_devices(nb::module_& module);
  void bind_dlpack(nb::module_& module);
  void bind_jit(nb::module_& module);
  void bind_memory(nb::module_& module);
  void bind_objects(nb::module_& module);
  void bind_runs(nb::module_& module);
}  // namespace sluice::python
