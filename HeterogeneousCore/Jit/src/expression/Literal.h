#pragma once

#include "HeterogeneousCore/Jit/src/expression/Syntax.h"
#include "HeterogeneousCore/Jit/src/expression/Value.h"

namespace sluice::detail {
  /// A number, or a name like `pi`. Throws `Mistake`.
  Value literal(Token const& token);

  Value flag(bool value);
}  // namespace sluice::detail
