// The structures are those of DLPack 1's ABI. Debian's header predates the versioned one.

#include "python/src/Bindings.h"

namespace sluice::python {
  namespace {
    struct Tensor {
      void* data;
      std::int32_t device_type;
      std::int32_t device_id;
      std::int32_t rank;
      std::uint8_t code;
      std::uint8_t bits;
      std::uint16_t lanes;
      std::int64_t* shape;
      std::int64_t* strides;  ///< In elements.
      std::uint64_t byte_offset;
    };

    struct Unversioned {
      static constexpr char const* name = "dltensor";
      static constexpr char const* used_name = "used_dltensor";

      Tensor tensor;
      void* context;
      void (*deleter)(Unversioned*);
    };

    struct Versioned {
      static constexpr char const* name = "dltensor_versioned";
      static constexpr char const* used_name = "used_dltensor_versioned";
      static constexpr std::uint64_t read_only = 1;
      static constexpr std::uint64_t copied = 2;

      std::uint32_t major;
      std::uint32_t minor;
      void* context;
      void (*deleter)(Versioned*);
      std::uint64_t flags;
      Tensor tensor;
    };

    template <class Managed>
    AnyArray take(nb::handle capsule) {
      auto* const managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::name));
      PyCapsule_SetName(capsule.ptr(), Managed::used_name);
      std::shared_ptr<Managed> const owner(managed, [](Managed* taken) {
        if (taken->deleter) release_with_gil([&] { taken->deleter(taken); });
      });
      bool is_read_only = false;
      if constexpr (std::is_same_v<Managed, Versioned>) {
        if (managed->major != 1) throw nb::buffer_error("the DLPack tensor has another major version than 1");
        is_read_only = (managed->flags & Versioned::read_only) != 0;
      }
      auto const& tensor = managed->tensor;
      if (tensor.lanes != 1 || tensor.rank < 0)
        throw nb::buffer_error("the DLPack tensor has vector lanes, or no rank");
      auto const& type = DType::of_dlpack(tensor.code, tensor.bits);
      std::vector<std::int64_t> strides(tensor.strides, tensor.strides + (tensor.strides ? tensor.rank : 0));
      for (auto& stride : strides) stride *= type.bytes;
      return wrap(std::make_shared<Storage>(device_of_code(tensor.device_type, tensor.device_id), owner),
                  static_cast<std::byte*>(tensor.data) + tensor.byte_offset, type,
                  to_shape({tensor.shape, tensor.shape + tensor.rank}), tensor.strides ? strides.data() : nullptr,
                  is_read_only);
    }

    AnyArray from_dlpack(nb::handle capsule) {
      if (PyCapsule_IsValid(capsule.ptr(), Versioned::name)) return take<Versioned>(capsule);
      if (PyCapsule_IsValid(capsule.ptr(), Unversioned::name)) return take<Unversioned>(capsule);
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
      managed.context = exported.get();
      managed.deleter = [](Managed* given) { delete static_cast<Exported*>(given->context); };
      managed.tensor = {kept.layout.size() > 0 ? kept.data() : nullptr,
                        code_of(kept.device()),
                        kept.device().index(),
                        kept.layout.rank(),
                        kept.type->dlpack_code,
                        static_cast<std::uint8_t>(8 * kept.type->bytes),
                        1,
                        kept.layout.shape.values,
                        kept.layout.strides.values,
                        0};
      // Some consumers refuse strides that mean nothing.
      if (kept.layout.is_contiguous()) kept.layout.strides = Layout::contiguous(kept.layout.shape).strides;
      for (int axis = 0; axis < kept.layout.rank(); ++axis) {
        if (kept.layout.shape[axis] == 1) kept.layout.strides[axis] = abs(kept.layout.strides[axis]);
      }
      if constexpr (std::is_same_v<Managed, Versioned>) {
        managed.major = 1;
        managed.flags = (kept.is_read_only ? Versioned::read_only : 0) | (is_copy ? Versioned::copied : 0);
      }
      auto capsule = nb::steal(PyCapsule_New(&managed, Managed::name, [](PyObject* unused) {
        if (!PyCapsule_IsValid(unused, Managed::name)) return;
        auto* const given = static_cast<Managed*>(PyCapsule_GetPointer(unused, Managed::name));
        given->deleter(given);
      }));
      if (!capsule.is_valid()) throw nb::python_error();
      std::ignore = exported.release();
      return capsule;
    }
  }  // namespace

  Device device_of_code(std::int32_t type, std::int64_t id) {
    constexpr int pinned = 3;
    constexpr int managed = 13;
    if (type == cpu_code || type == pinned) return Device(Backend::cpu);
    if (type == cuda_code || type == managed) return Device(Backend::cuda, static_cast<int>(id));
    throw nb::buffer_error(
        fmt::format("the memory is on a device of type {}, which is no CPU or CUDA GPU", type).c_str());
  }

  std::int32_t code_of(Device device) {
    if (device.backend() != Backend::emulated) return device.backend() == Backend::cuda ? cuda_code : cpu_code;
    throw nb::buffer_error("no other library can reach an emulated device; bring the array here with .to('cpu')");
  }

  void bind_dlpack(nb::module_& module) {
    module.def("device_code", &code_of);
    module.def("device_of_code", &device_of_code);
    module.def("from_dlpack", &from_dlpack);
    module.def("to_dlpack", [](AnyArray const& array, bool is_versioned, bool is_copy) {
      return is_versioned ? give<Versioned>(array, is_copy) : give<Unversioned>(array, is_copy);
    });
  }
}  // namespace sluice::python
