#pragma once

#include "DataFormats/Math/interface/Cholesky.h"

namespace sluice::pixel {
  /// A linear least-squares fit whose parameters take random steps between the measurements: a Kalman filter in its
  /// information form. Fed from the outside in, it ends with the parameters of the innermost piece.
  template <int N>
  class KinkedFit {
   public:
    using Row = Vector<double, N>;

    struct Solution {
      Row values;
      SymmetricMatrix<double, N> covariance;
      double chi2;  ///< NaN if the measurements do not fix the parameters.
    };

    /// `residual` is measured to be the product of `row` and the parameters.
    SLUICE_KERNEL void measure(Row const& row, double residual, double variance) { add(row, residual, 1 / variance); }

    /// What has been measured so far saw the parameters moved by a random multiple of `step`.
    SLUICE_KERNEL void kink(Row const& step, double variance) {
      Row pull{};
      double stiffness = 0;
      double push = 0;
      for (int i = 0; i < N; ++i) {
        for (int j = 0; j < N; ++j) pull[i] += weights_(i, j) * step[j];
        stiffness += step[i] * pull[i];
        push += step[i] * moments_[i];
      }
      add(pull, push, -variance / (1 + variance * stiffness));
    }

    SLUICE_KERNEL Solution solve() const {
      Cholesky<double, N> const factors(weights_);
      Solution solution{factors.solve(moments_), factors.inverse(), squares_};
      for (int i = 0; i < N; ++i) solution.chi2 -= solution.values[i] * moments_[i];
      solution.chi2 = max(solution.chi2, 0.0);
      return solution;
    }

   private:
    SLUICE_KERNEL void add(Row const& row, double residual, double weight) {
      for (int i = 0; i < N; ++i) {
        double const weighted = weight * row[i];
        for (int j = 0; j <= i; ++j) weights_(i, j) += weighted * row[j];
        moments_[i] += weighted * residual;
      }
      squares_ += weight * residual * residual;
    }

    SymmetricMatrix<double, N> weights_{};
    Row moments_{};
    double squares_ = 0;
  };
}  // namespace sluice::pixel
