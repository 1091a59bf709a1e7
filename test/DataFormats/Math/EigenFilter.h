#pragma once

#include <cstddef>

#include "DataFormats/Math/interface/Eigen.h"

// Algebra in Eigen, which both g++ and nvcc compile.

namespace eigen_test {
  /// From 8 on, Eigen's default is to multiply in another way on the host.
  inline constexpr int size = 9;

  struct Problem {
    sluice::Vector<float, size> state;
    sluice::Matrix<float, size, size> step;
    sluice::Matrix<float, 3, size> projection;
    sluice::Vector<float, 3> hit;
  };

  struct Answer {
    sluice::Vector<float, size> state;
    sluice::SymmetricMatrix<float, size> covariance;
    float chi2;
    float chi2_by_cofactors;
    float norm;
  };

  /// One step of a Kalman filter.
  SLUICE_KERNEL Answer filter(Problem const& problem) {
    auto const step = sluice::to_eigen(problem.step);
    auto const projection = sluice::to_eigen(problem.projection);
    Eigen::Matrix<float, size, 1> const state = step * sluice::to_eigen(problem.state);
    Eigen::Matrix<float, size, size> const covariance = step * step.transpose();
    Eigen::Matrix<float, 3, size> const projected = projection * covariance;
    Eigen::Matrix3f const spread = projected * projection.transpose() + Eigen::Matrix3f::Identity();
    Eigen::Vector3f const residual = sluice::to_eigen(problem.hit) - projection * state;
    sluice::EigenCholesky const factors(spread);
    Eigen::Matrix<float, size, 3> const gain = factors.solve(projected).transpose();
    return {sluice::to_vector(state + gain * residual), sluice::to_symmetric(covariance - gain * projected),
            residual.dot(factors.inverse() * residual), residual.dot(spread.inverse() * residual), state.norm()};
  }

  struct Mixed {
    float first;
    Eigen::Matrix4f matrix;
  };

  // As the host compiler builds them, without nvcc.
  Answer filter_without_nvcc(Problem const& problem);
  std::size_t size_of_mixed_without_nvcc();
}  // namespace eigen_test
