#include "python/src/Bindings.h"

NB_MODULE(_core, module) {
  using namespace sluice;
  using namespace sluice::python;
  // What a worker still holds when the interpreter ends is left alone on purpose.
  nb::set_leak_warnings(false);
  module.attr("version") = SLUICE_VERSION;

  auto const add_error = [&]<class Type>(std::type_identity<Type>, char const* name, nb::handle bases) {
    nb::exception<Type> const error(module, name, bases);
    error.attr("__module__") = "sluice";
    return nb::handle(error);
  };
  auto const error = add_error(std::type_identity<Error>(), "Error", PyExc_RuntimeError);
  add_error(std::type_identity<ConfigError>(), "ConfigError", nb::make_tuple(error, nb::handle(PyExc_ValueError)));
  add_error(std::type_identity<OutOfMemory>(), "OutOfMemory", nb::make_tuple(error, nb::handle(PyExc_MemoryError)));
  add_error(std::type_identity<DeviceError>(), "DeviceError", error);
  nb::register_exception_translator([](std::exception_ptr const& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (ShapeError const& cause) {
      PyErr_SetString(PyExc_ValueError, cause.what());
    } catch (ValueError const& cause) {
      PyErr_SetString(PyExc_ValueError, cause.what());
    } catch (Error const&) {
      // Ctrl-C ends a compiler too, and is then the real cause.
      if (PyErr_CheckSignals() == 0) throw;
    }
  });

  bind_devices(module);
  bind_arrays(module);
  bind_buffers(module);
  bind_dlpack(module);
  bind_arrow(module);
  bind_jit(module);
  bind_memory(module);
  bind_objects(module);
  bind_configurations(module);
  bind_calls(module);
  bind_runs(module);
}
