#include "python/src/Objects.h"

#include <map>

#include "python/src/Bindings.h"

namespace sluice::python {
  namespace {
    Classes known_classes;
    /// Those for which Python code has chosen DLPack before, and whether all their arrays were on a GPU.
    std::map<PyObject*, bool> dlpack_types;

    nb::handle numpy_type(DType const& type) {
      static std::map<DType const*, nb::handle> made;
      auto& found = made[&type];
      if (!found)
        found = nb::module_::import_("numpy").attr("dtype")(nb::str(type.name.data(), type.name.size())).release();
      return found;
    }

    std::optional<AnyArray> quickly(nb::handle object) {
      if (nb::isinstance<AnyArray>(object)) return nb::cast<AnyArray const&>(object);
      try {
        if (is_ndarray(object)) return from_buffer(object);
        if (auto const known = dlpack_types.find(object.type().ptr()); known != dlpack_types.end())
          return import_dlpack(object, known->second);
      } catch (nb::python_error const& error) {
        if (!error.matches(PyExc_Exception)) throw;  // Such as Ctrl-C.
      } catch (std::exception const&) {  // NOLINT(bugprone-empty-catch): the slow way has the better message
      }
      return std::nullopt;
    }
  }  // namespace

  Classes const& classes() { return known_classes; }

  AnyArray to_array(nb::handle name, nb::handle object, nb::handle otherwise) {
    auto array = quickly(object);
    return array && array->type->column ? *std::move(array)
                                        : nb::cast<AnyArray>(call_python([&] { return otherwise(name, object); }));
  }

  nb::object to_object(AnyArray const& array) {
    auto object = nb::inst_alloc(classes().array);
    new (nb::inst_ptr<AnyArray>(object)) AnyArray(array);
    nb::inst_mark_ready(object);
    return object;
  }

  NewArray::NewArray(Shape const& shape, DType const& type, Device device) {
    // NumPy gets a larger one from the system, a page at a time, where the pool has it ready.
    constexpr std::int64_t most_bytes_from_numpy = 64 << 10;
    bool const on_host = device.capabilities().is_host;
    if (!on_host || Layout::contiguous(shape).size() > most_bytes_from_numpy / type.bytes) {
      auto const array = AnyArray::empty(shape, type, device);
      cells = array.data();
      object = on_host ? nb::module_::import_("numpy").attr("asarray")(to_object(array)) : to_object(array);
      return;
    }
    object = classes().numpy_empty(to_tuple(shape), numpy_type(type));
    Py_buffer view;
    if (PyObject_GetBuffer(object.ptr(), &view, PyBUF_WRITABLE) != 0) throw nb::python_error();
    cells = static_cast<std::byte*>(view.buf);
    PyBuffer_Release(&view);
  }

  void bind_objects(nb::module_& module) {
    module.def("set_classes", [](nb::handle array, nb::handle table, nb::handle event) {
      auto const of_numpy = [](char const* name) { return nb::getattr(nb::module_::import_("numpy"), name).release(); };
      known_classes = {array.inc_ref(),     table.inc_ref(),     event.inc_ref(),
                       of_numpy("ndarray"), of_numpy("generic"), of_numpy("empty")};
    });
    module.def("import_dlpack", [](nb::handle object) {
      auto array = import_dlpack(object, false);
      auto const [known, is_new] = dlpack_types.try_emplace(object.type().ptr(), true);
      if (is_new) object.type().inc_ref();
      known->second &= array.device().capabilities().has_cuda_streams;
      return to_object(array);
    });
  }
}  // namespace sluice::python
