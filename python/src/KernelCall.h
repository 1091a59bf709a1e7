#pragma once

#include <boost/container/small_vector.hpp>

#include "HeterogeneousCore/Jit/interface/JitKernel.h"
#include "python/src/Objects.h"

namespace sluice::python {
  /// Throws `ValueError` for a type that compiled code does not take.
  ColumnType number_type(DType const& type);
  inline ColumnType number_type(AnyArray const& array) { return number_type(*array.type); }

  /// One launch of a kernel that is compiled at run time, on Python's arrays.
  struct KernelCall {  // NOLINT(bugprone-exception-escape): moving Boost's small_vector allocates nothing
    template <class T>
    using Few = boost::container::small_vector<T, 4>;

    /// Gives the inputs that have axes one shape, by NumPy's rules, and returns that.
    Shape broadcast();

    /// With `moves_singles`, an array without axes on the host does not count.
    Device common_device(bool moves_singles) const;

    /// Returns the outputs, when they are ready. It needs the GIL, and lets go of it meanwhile.
    Few<nb::object> run(JitKernel const& kernel, Device device, Shape const& shape);

    Few<AnyArray> inputs;
    Few<JitArgument> parameters;
  };
}  // namespace sluice::python
