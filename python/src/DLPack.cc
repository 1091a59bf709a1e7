// Arrow ships DLPack's header under this name. Debian's dlpack.h predates the versioned tensor.
#include <arrow/c/dlpack_abi.h>

#include <array>

#include "HeterogeneousCore/Device/interface/detail/Interop.h"
#include "python/src/Bindings.h"
#include "python/src/Objects.h"

namespace sluice::python {
  namespace {
    template <class Managed>
    constexpr bool has_version = std::is_same_v<Managed, DLManagedTensorVersioned>;
    template <class Managed>
    constexpr char const* capsule_name = has_version<Managed> ? "dltensor_versioned" : "dltensor";
    template <class Managed>
    constexpr char const* used_capsule_name = has_version<Managed> ? "used_dltensor_versioned" : "used_dltensor";

    template <class Managed>
    AnyArray take(nb::handle capsule) {
      auto* const managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name<Managed>));
      PyCapsule_SetName(capsule.ptr(), used_capsule_name<Managed>);
      std::shared_ptr<Managed> const owner(managed, [](Managed* taken) {
        if (taken->deleter) release_with_gil([&] { taken->deleter(taken); });
      });
      bool is_read_only = false;
      if constexpr (has_version<Managed>) {
        if (managed->version.major != 1) throw nb::buffer_error("the DLPack tensor has another major version than 1");
        is_read_only = (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
      }
      auto const& tensor = managed->dl_tensor;
      if (tensor.dtype.lanes != 1 || tensor.ndim < 0)
        throw nb::buffer_error("the DLPack tensor has vector lanes, or no rank");
      auto const& type = DType::of_dlpack(tensor.dtype.code, tensor.dtype.bits);
      Shape shape;
      Shape strides;
      for (int axis = 0; axis < tensor.ndim; ++axis) {
        shape.push_back(tensor.shape[axis]);
        if (tensor.strides) strides.push_back(tensor.strides[axis] * type.bytes);
      }
      auto const device = device_of_code(tensor.device.device_type, tensor.device.device_id);
      return wrap(std::make_shared<Storage>(device, owner), static_cast<std::byte*>(tensor.data) + tensor.byte_offset,
                  type, shape, tensor.strides ? strides.values : nullptr, is_read_only);
    }

    AnyArray from_dlpack(nb::handle capsule) {
      if (PyCapsule_IsValid(capsule.ptr(), capsule_name<DLManagedTensorVersioned>))
        return take<DLManagedTensorVersioned>(capsule);
      if (PyCapsule_IsValid(capsule.ptr(), capsule_name<DLManagedTensor>)) return take<DLManagedTensor>(capsule);
      throw nb::buffer_error("it is no DLPack capsule, or one that has been used");
    }

    template <class Managed>
    nb::object give(AnyArray const& array, bool is_copy) {
      struct Exported {
        Managed managed;
        AnyArray array;
      };
      auto exported = std::make_unique<Exported>(Managed{}, array);
      auto& [managed, kept] = *exported;
      kept.storage->note_host_export();
      managed.manager_ctx = exported.get();
      managed.deleter = [](Managed* given) { delete static_cast<Exported*>(given->manager_ctx); };
      managed.dl_tensor = {.data = kept.layout.size() > 0 ? kept.data() : nullptr,
                           .device = {static_cast<DLDeviceType>(code_of(kept.device())), kept.device().index()},
                           .ndim = kept.layout.rank(),
                           .dtype = {.code = kept.type->dlpack_code,
                                     .bits = static_cast<std::uint8_t>(8 * kept.type->bytes),
                                     .lanes = 1},
                           .shape = kept.layout.shape.values,
                           .strides = kept.layout.strides.values,
                           .byte_offset = 0};
      // Some consumers refuse strides that mean nothing.
      if (kept.layout.is_contiguous()) kept.layout.strides = Layout::contiguous(kept.layout.shape).strides;
      for (int axis = 0; axis < kept.layout.rank(); ++axis) {
        if (kept.layout.shape[axis] == 1) kept.layout.strides[axis] = abs(kept.layout.strides[axis]);
      }
      if constexpr (has_version<Managed>) {
        managed.version = {.major = 1, .minor = 0};
        managed.flags =
            (kept.is_read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0) | (is_copy ? DLPACK_FLAG_BITMASK_IS_COPIED : 0);
      }
      auto capsule = nb::steal(PyCapsule_New(&managed, capsule_name<Managed>, [](PyObject* unused) {
        if (!PyCapsule_IsValid(unused, capsule_name<Managed>)) return;
        auto* const given = static_cast<Managed*>(PyCapsule_GetPointer(unused, capsule_name<Managed>));
        given->deleter(given);
      }));
      if (!capsule.is_valid()) throw nb::python_error();
      std::ignore = exported.release();
      return capsule;
    }

    nb::handle interned(char const* text) { return PyUnicode_InternFromString(text); }

    /// The current one of the array's device, as DLPack names it.
    nb::object stream_for(nb::handle array) {
      static nb::handle const where = interned("__dlpack_device__");
      auto const place = nb::steal(call_python([&] { return PyObject_CallMethodNoArgs(array.ptr(), where.ptr()); }));
      if (!place.is_valid()) throw nb::python_error();
      auto const device =
          device_of_code(nb::cast<std::int32_t>(nb::int_(place[0])), nb::cast<std::int64_t>(nb::int_(place[1])));
      if (!device.capabilities().has_cuda_streams) return nb::none();
      return nb::int_(reinterpret_cast<std::uintptr_t>(current_stream(device).cuda_handle()));
    }
  }  // namespace

  Device device_of_code(std::int32_t type, std::int64_t id) {
    if (type == kDLCPU || type == kDLCUDAHost) return Device::host();
    if (type == kDLCUDA || type == kDLCUDAManaged) return detail::cuda_device(static_cast<int>(id));
    throw nb::buffer_error(
        fmt::format("the memory is on a device of type {}, which is no CPU or CUDA GPU", type).c_str());
  }

  AnyArray import_dlpack(nb::handle object, bool is_on_gpu) {
    static nb::handle const what = interned("__dlpack__");
    static nb::handle const version = nb::make_tuple(1, 0).release();
    static nb::handle const legacy_stream = nb::int_(1).release();
    static std::array const keywords{nb::make_tuple(interned("stream"), interned("max_version")).release(),
                                     nb::make_tuple(interned("stream")).release()};
    auto const stream = is_on_gpu && !lane_stream() ? nb::borrow(legacy_stream) : stream_for(object);
    std::array const arguments{object.ptr(), stream.ptr(), version.ptr()};
    auto const ask = [&](nb::handle names) {
      return call_python([&] { return PyObject_VectorcallMethod(what.ptr(), arguments.data(), 1, names.ptr()); });
    };
    auto* capsule = ask(keywords[0]);
    if (!capsule && PyErr_ExceptionMatches(PyExc_TypeError)) {  // It predates the versions.
      PyErr_Clear();
      capsule = ask(stream.is_none() ? nb::handle() : keywords[1]);
    }
    if (!capsule) throw nb::python_error();
    return from_dlpack(nb::steal(capsule));
  }

  std::int32_t code_of(Device device) {
    if (device.capabilities().is_host) return kDLCPU;
    if (device.capabilities().has_cuda_streams) return kDLCUDA;
    throw nb::buffer_error(
        fmt::format("no other library can reach a device of the {} back end; bring the array here with .to('cpu')",
                    name_of(device.backend()))
            .c_str());
  }

  void bind_dlpack(nb::module_& module) {
    module.def("device_code", &code_of);
    module.def("device_of_code", &device_of_code);
    module.def("from_dlpack", &from_dlpack);
    module.def("to_dlpack", [](AnyArray const& array, bool is_versioned, bool is_copy) {
      return is_versioned ? give<DLManagedTensorVersioned>(array, is_copy) : give<DLManagedTensor>(array, is_copy);
    });
  }
}  // namespace sluice::python
