#pragma once

#include <optional>

#include "python/src/AnyArray.h"
#include "python/src/Owners.h"

// Arrays from and to Python objects, without a detour through Python code. All of this needs the GIL.

namespace sluice::python {
  /// Of the package and of NumPy. They are never let go.
  struct Classes {
    nb::handle array;
    nb::handle table;
    nb::handle event;
    nb::handle ndarray;
    nb::handle numpy_scalar;
    nb::handle numpy_empty;
  };

  Classes const& classes();

  inline bool is_ndarray(nb::handle object) { return object.type().is(classes().ndarray); }

  AnyArray from_buffer(nb::handle object);
  /// From an object that has `__dlpack__`.
  /// With `is_on_gpu` it is not asked for its device, and one on the host may refuse.
  AnyArray import_dlpack(nb::handle object, bool is_on_gpu);

  /// Wraps the usual kinds of array, and has `otherwise(name, object)` wrap or refuse the rest.
  AnyArray to_array(nb::handle name, nb::handle object, nb::handle otherwise);

  /// A `sluice.Array`.
  nb::object to_object(AnyArray const& array);

  /// An uninitialised result of a call: on the host a NumPy array, and otherwise a `sluice.Array`.
  struct NewArray {
    NewArray(Shape const& shape, DType const& type, Device device);

    nb::object object;
    std::byte* cells = nullptr;
  };
}  // namespace sluice::python
