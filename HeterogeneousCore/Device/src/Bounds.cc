#include "HeterogeneousCore/Kernel/interface/detail/Bounds.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"

void sluice::detail::throw_out_of_bounds(Index index, Index capacity) {
  throw Error("index {} is outside a view that holds {}", index, capacity);
}
