#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "HeterogeneousCore/Device/interface/Context.h"
#include "HeterogeneousCore/Device/interface/detail/Interop.h"
#include "python/src/Bindings.h"
#include "python/src/TileProduct.h"

namespace sluice::python {
  namespace {
    using Numbers = std::vector<std::int64_t>;

    Order order_of(bool fortran) { return fortran ? Order::fortran : Order::c; }
    CopyMode mode_of(std::optional<bool> copy) {
      return !copy ? CopyMode::if_needed : *copy ? CopyMode::always : CopyMode::never;
    }

    AnyArray from_address(std::uintptr_t address, std::string_view type, Numbers const& shape,
                          std::optional<Numbers> const& strides, Device device, nb::handle owner, bool is_read_only) {
      if (strides && strides->size() != shape.size())
        throw ValueError("there are {} strides for {} axes", strides->size(), shape.size());
      return wrap(std::make_shared<Storage>(device, keep_alive(owner)), to_pointer(address), DType::named(type),
                  to_shape(shape), strides ? strides->data() : nullptr, is_read_only);
    }

    /// Returns the array's own stream. The other library's stream, if that is known, is made to wait.
    std::uintptr_t hand_out(AnyArray const& array, std::optional<std::uintptr_t> theirs) {
      auto const own = reinterpret_cast<std::uintptr_t>(array.stream.cuda_handle());
      bool const stays_in_lane = lane_stream() && *lane_stream() == array.stream && theirs == own;
      if (!stays_in_lane) array.storage->is_used_outside = true;
      if (theirs && *theirs != own) {
        ContextGuard const guard(array.device());
        order_after(Stream(array.device(), static_cast<cudaStream_t>(to_pointer(*theirs))), array.stream);
      }
      return own;
    }

    nb::tuple export_to_processes(AnyArray const& array) {
      auto const event = detail::record_cuda_event(array.stream, true);
      auto const handles = detail::export_to_processes(array.device(), array.data(), event.get());
      array.storage->events_of_processes.push_back(event);
      array.storage->is_used_outside = true;
      auto const bytes = [](std::string const& text) { return nb::bytes(text.data(), text.size()); };
      return nb::make_tuple(bytes(handles.memory), bytes(handles.event), handles.offset);
    }

    /// The whole allocation, as bytes.
    AnyArray open_from_process(Device device, nb::bytes const& memory, nb::bytes const& event) {
      detail::IpcHandles const handles{{memory.c_str(), memory.size()}, {event.c_str(), event.size()}, 0};
      GilRelease const unlocked;
      auto const opened = detail::open_from_process(current_stream(device), handles);
      auto const storage = std::make_shared<Storage>(device, opened.allocation);
      storage->is_used_outside = true;
      return wrap(storage, opened.allocation.get(), DType::of(ColumnType::uint8),
                  {static_cast<std::int64_t>(opened.bytes)}, nullptr, false);
    }
  }  // namespace

  nb::tuple to_tuple(Shape const& axes, std::int64_t unit) {
    auto values = nb::steal<nb::tuple>(PyTuple_New(axes.rank));
    for (int axis = 0; axis < axes.rank; ++axis)
      PyTuple_SET_ITEM(values.ptr(), axis, nb::int_(axes[axis] * unit).release().ptr());
    return values;
  }

  Shape to_shape(std::vector<std::int64_t> const& values) {
    Shape shape;
    for (auto const value : values) shape.push_back(value);
    return shape;
  }

  AnyArray wrap(std::shared_ptr<Storage> storage, void* data, DType const& type, Shape const& shape,
                std::int64_t const* strides, bool is_read_only) {
    auto layout = DeviceArray<std::byte, max_rank>(nullptr, Layout::contiguous(shape)).layout();
    auto const alignment = type.name.starts_with("complex") ? type.bytes / 2 : type.bytes;
    bool is_aligned = reinterpret_cast<std::uintptr_t>(data) % alignment == 0;
    for (int axis = 0; strides && axis < shape.rank; ++axis) {
      is_aligned &= shape[axis] == 1 || strides[axis] % type.bytes == 0;
      layout.strides[axis] = strides[axis] / type.bytes;
    }
    if (layout.size() > 0 && !data) throw ValueError("an array with elements cannot have the address 0");
    if (layout.size() > 0 && !is_aligned) {
      throw nb::buffer_error("the array's address or strides are no multiples of its elements' size; copy it first");
    }
    auto const& stream = current_stream(storage->device);
    return {std::move(storage), stream, static_cast<std::byte*>(data), layout, &type, is_read_only};
  }

  void bind_arrays(nb::module_& module) {
    using Self = AnyArray const&;
    nb::class_<AnyArray>(module, "Array", nb::type_slots(buffer_slots()))
        .def(nb::init<Self>())
        .def_prop_ro("_device", &AnyArray::device)
        .def_prop_ro("_dtype", [](Self array) { return array.type->name; })
        .def_prop_ro("_is_pinned", [](Self array) { return array.storage->pinned_by.has_value(); })
        .def_prop_ro(
            "address",
            [](Self array) { return array.layout.size() == 0 ? 0 : reinterpret_cast<std::uintptr_t>(array.data()); })
        .def_prop_ro("itemsize", [](Self array) { return array.type->bytes; })
        .def_prop_ro("readonly", [](Self array) { return array.is_read_only; })
        .def_prop_ro("shape", [](Self array) { return to_tuple(array.layout.shape); })
        .def_prop_ro("size", [](Self array) { return array.layout.size(); })
        .def_prop_ro("strides", [](Self array) { return to_tuple(array.layout.strides, array.type->bytes); })
        .def("_is_contiguous", [](Self array, bool fortran) { return array.layout.is_contiguous(order_of(fortran)); })
        .def("_slice", [](Self array, int axis, std::int64_t first, std::int64_t count,
                          std::int64_t step) { return array.with(array.axes().slice(axis, first, count, step)); })
        .def("_select",
             [](Self array, int axis, std::int64_t index) { return array.with(array.axes().select(axis, index)); })
        .def("_transpose",
             [](Self array, Numbers const& axes) { return array.with(array.axes().transpose(to_shape(axes))); })
        .def("_broadcast_to",
             [](Self array, Numbers const& shape) {
               auto made = array.with(array.axes().broadcast_to(to_shape(shape)));
               made.is_read_only = true;
               return made;
             })
        .def(
            "_reshape",
            [](Self array, Numbers const& shape, bool fortran, std::optional<bool> copy) {
              return array.reshape(to_shape(shape), order_of(fortran), mode_of(copy));
            },
            nb::arg(), nb::arg(), nb::arg().none(), WithoutGil())
        .def(
            "_ravel",
            [](Self array, bool fortran, std::optional<bool> copy) {
              return array.ravel(order_of(fortran), mode_of(copy));
            },
            nb::arg(), nb::arg().none(), WithoutGil())
        .def(
            "_copy",
            [](Self array, std::string_view type, bool fortran) {
              return array.copy(DType::named(type), order_of(fortran));
            },
            WithoutGil())
        .def("_copy_to", &AnyArray::copy_to, WithoutGil())
        .def("_to", &AnyArray::to, WithoutGil())
        .def("_pack_bits", &AnyArray::pack_bits, WithoutGil())
        .def("_unpack_bits", &AnyArray::unpack_bits, WithoutGil())
        .def("_hand_out", &hand_out, nb::arg().none())
        .def("_export_to_processes", &export_to_processes)
        .def(
            "_wait",
            [](Self array) {
              ContextGuard const guard(array.device());
              array.stream.wait();
            },
            WithoutGil());

    module.def("from_address", &from_address, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
               nb::arg().none(), nb::arg());
    module.def("tile_place", [](Self array) {
      auto const place = to_place(array);
      auto const [first, end] = place.in_image(0);
      auto const& tiling = place.tiling;
      return nb::make_tuple(place.x(), place.y(), place.plane, place.time, end.x - first.x, end.y - first.y,
                            tiling.halo, tiling.width, tiling.height, tiling.planes, tiling.times);
    });
    module.def("open_from_process", &open_from_process);
  }
}  // namespace sluice::python
