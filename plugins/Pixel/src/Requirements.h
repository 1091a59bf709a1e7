#pragma once

#include <cmath>
#include <initializer_list>

#include "HeterogeneousCore/Framework/interface/Parameter.h"

// For `prepare`.

namespace sluice::pixel {
  using FloatParameters = std::initializer_list<Parameter<float> const*>;

  inline void require_finite(FloatParameters parameters) {
    for (auto const* const p : parameters) p->require(std::isfinite(**p), "it must be finite");
  }

  inline void require_positive(FloatParameters parameters) {
    for (auto const* const p : parameters) p->require(**p > 0 && std::isfinite(**p), "it must be positive and finite");
  }

  inline void require_not_negative(FloatParameters parameters) {
    for (auto const* const p : parameters) {
      p->require(**p >= 0 && std::isfinite(**p), "it must be finite, and 0 or more");
    }
  }
}  // namespace sluice::pixel
