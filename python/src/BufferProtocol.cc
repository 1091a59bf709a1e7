#include <array>

#include "python/src/Bindings.h"
#include "python/src/Objects.h"

namespace sluice::python {
  namespace {
    static_assert(std::is_same_v<Py_ssize_t, std::int64_t>);

    struct ExportedAxes {
      Shape shape;
      Shape strides;
    };

    char const* why_not_exportable(AnyArray const& array, int flags) {
      auto const asks = [&](int flag) { return (flags & flag) == flag; };
      bool const is_c = array.layout.is_contiguous();
      bool const is_fortran = array.layout.is_contiguous(Order::fortran);
      if (!array.device().capabilities().is_host) return "the array is on a device; bring it here with .to('cpu')";
      if (!array.type->buffer_format) return "Python's buffers have no format for this type";
      if (asks(PyBUF_WRITABLE) && array.is_read_only) return "the array is read-only";
      bool const suits = asks(PyBUF_F_CONTIGUOUS)     ? is_fortran
                         : asks(PyBUF_ANY_CONTIGUOUS) ? is_c || is_fortran
                                                      : is_c || (asks(PyBUF_STRIDES) && !asks(PyBUF_C_CONTIGUOUS));
      return suits ? nullptr : "the array is not contiguous in the order that was asked for";
    }

    int get_buffer(PyObject* self, Py_buffer* view, int flags) {
      *view = {};
      auto const* const array = nb::inst_ready(self) ? nb::inst_ptr<AnyArray>(self) : nullptr;
      if (auto const* const cause = array ? why_not_exportable(*array, flags) : "the array was never initialised") {
        PyErr_SetString(PyExc_BufferError, cause);
        return -1;
      }
      auto* const axes = new (std::nothrow) ExportedAxes{array->layout.shape, array->layout.strides};
      if (!axes) return PyErr_NoMemory(), -1;
      for (int axis = 0; axis < axes->shape.rank; ++axis) axes->strides[axis] *= array->type->bytes;
      array->storage->note_host_export();
      bool const has_shape = (flags & PyBUF_ND) != 0;
      // NumPy would take a null address for no buffer at all.
      view->buf = array->layout.size() > 0 ? static_cast<void*>(array->data()) : axes;
      view->obj = Py_NewRef(self);
      view->len = array->layout.size() * array->type->bytes;
      view->itemsize = array->type->bytes;
      view->readonly = array->is_read_only ? 1 : 0;
      view->ndim = has_shape ? array->layout.rank() : 1;
      if (flags & PyBUF_FORMAT) view->format = const_cast<char*>(array->type->buffer_format);
      if (has_shape) view->shape = axes->shape.values;
      if ((flags & PyBUF_STRIDES) == PyBUF_STRIDES) view->strides = axes->strides.values;
      view->internal = axes;
      return 0;
    }

    void release_buffer(PyObject*, Py_buffer* view) { delete static_cast<ExportedAxes*>(view->internal); }
  }  // namespace

  AnyArray from_buffer(nb::handle object) {
    auto view = std::make_unique<Py_buffer>();
    if (PyObject_GetBuffer(object.ptr(), view.get(), PyBUF_RECORDS_RO) != 0) throw nb::python_error();
    std::shared_ptr<Py_buffer> const held(view.release(), [](Py_buffer* buffer) {
      release_with_gil([&] { PyBuffer_Release(buffer); });
      delete buffer;
    });
    auto const& type = DType::of_buffer(held->format ? held->format : "B", held->itemsize);
    return wrap(std::make_shared<Storage>(Device::host(), held), held->buf, type,
                to_shape({held->shape, held->shape + held->ndim}), held->strides, held->readonly != 0);
  }

  PyType_Slot const* buffer_slots() {
    static std::array<PyType_Slot, 3> const slots{{{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
                                                   {Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
                                                   {0, nullptr}}};
    return slots.data();
  }

  void bind_buffers(nb::module_& module) {
    module.def(
        "has_buffer", [](nb::handle object) { return PyObject_CheckBuffer(object.ptr()) != 0; }, nb::arg().none());
    module.def("from_buffer", &from_buffer);
  }
}  // namespace sluice::python
