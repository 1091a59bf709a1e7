#pragma once

#include "DataFormats/Math/interface/Matrix.h"
#include "HeterogeneousCore/Kernel/interface/Math.h"

namespace sluice {
  /// Factors a symmetric, positive-definite matrix of size 1 to 16, to invert it or to solve with it.
  template <std::floating_point T, int N>
  class Cholesky {
    static_assert(N >= 1 && N <= 16, "the size is from 1 to 16");

   public:
    SLUICE_KERNEL explicit Cholesky(SymmetricMatrix<T, N> const& matrix) {
      factor(matrix);
      invert();
      // Rounding can leave a singular matrix with positive pivots, but not with a small inverse. The product is the
      // same in any units.
      constexpr T largest = 1 / (2 * N * N * std::numeric_limits<T>::epsilon());
      for (int i = 0; i < N; ++i) is_ok_ &= matrix(i, i) * inverse_(i, i) < largest;
      if (is_ok_) return;
      for (T& cell : lower_.cells) cell = std::numeric_limits<T>::quiet_NaN();
      inverse_ = lower_;
    }

    /// False if the matrix is not positive definite, is singular to within rounding, or it or its inverse is not
    /// finite. All results are then NaN.
    SLUICE_KERNEL bool ok() const { return is_ok_; }

    SLUICE_KERNEL SymmetricMatrix<T, N> const& inverse() const { return inverse_; }

    /// The vector that the matrix turns into `right`.
    SLUICE_KERNEL Vector<T, N> solve(Vector<T, N> right) const {
      for (int i = 0; i < N; ++i) {
        for (int k = 0; k < i; ++k) right[i] -= lower_(i, k) * right[k];
        right[i] *= lower_(i, i);
      }
      for (int i = N - 1; i >= 0; --i) {
        for (int k = i + 1; k < N; ++k) right[i] -= lower_(k, i) * right[k];
        right[i] *= lower_(i, i);
      }
      return right;
    }

   private:
    SLUICE_KERNEL void factor(SymmetricMatrix<T, N> const& matrix) {
      for (int i = 0; i < N; ++i) {
        for (int j = 0; j <= i; ++j) {
          T rest = matrix(i, j);
          for (int k = 0; k < j; ++k) rest -= lower_(i, k) * lower_(j, k);
          lower_(i, j) = j < i ? rest * lower_(j, j) : 1 / sqrt(rest);
        }
      }
    }

    SLUICE_KERNEL void invert() {
      SymmetricMatrix<T, N> lower_inverse{};
      for (int i = 0; i < N; ++i) {
        for (int j = 0; j <= i; ++j) {
          T rest = i == j ? 1 : 0;
          for (int k = j; k < i; ++k) rest -= lower_(i, k) * lower_inverse(k, j);
          lower_inverse(i, j) = rest * lower_(i, i);
        }
      }
      for (int i = 0; i < N; ++i) {
        for (int j = 0; j <= i; ++j) {
          for (int k = i; k < N; ++k) inverse_(i, j) += lower_inverse(k, i) * lower_inverse(k, j);
        }
      }
    }

    SymmetricMatrix<T, N> lower_{};  ///< The factor, with the reciprocals of its diagonal.
    SymmetricMatrix<T, N> inverse_{};
    bool is_ok_ = true;
  };
}  // namespace sluice
