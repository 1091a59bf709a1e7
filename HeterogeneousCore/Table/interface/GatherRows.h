#pragma once

#include "HeterogeneousCore/Launch/interface/Launcher.h"
#include "HeterogeneousCore/Table/interface/DeviceTable.h"

namespace sluice {
  /// Row `i` of `out` becomes row `indices[i]` of `in`, with its links; scalars are copied. Each index must lie within
  /// `in`. More rows or links than `out` has room for are an error, and nothing is written past it.
  SLUICE_API void gather_rows(Launcher& launcher, DeviceSpan<Index const> const& indices, DeviceTable const& in,
                              DeviceTable const& out);

  /// The same for declared tables.
  template <class Declared, bool Const>
  void gather_rows(Launcher& launcher, DeviceSpan<Index const> const& indices,
                   detail::TableHandle<Declared, Const> const& in, detail::TableHandle<Declared, false> const& out) {
    gather_rows(launcher, indices, DeviceTable::of(in), DeviceTable::of(out));
  }
}  // namespace sluice
