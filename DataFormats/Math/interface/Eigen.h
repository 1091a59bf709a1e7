#pragma once

// Eigen's fixed-size matrices in kernels and in tables. Include this before Eigen's own headers.

#include "DataFormats/Math/interface/detail/EigenSettings.h"

// Eigen 3.4 marks defaulted functions for the device, about which nvcc warns.
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 20012
#endif
#include <Eigen/Core>
#include <Eigen/LU>
#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif

#include "DataFormats/Math/interface/Cholesky.h"
#include "DataFormats/Math/interface/Matrix.h"

namespace sluice::detail {
  template <class T, int Rows, int Columns, int Options>
  struct GridOf<Eigen::Matrix<T, Rows, Columns, Options, Rows, Columns>>
      : std::conditional_t<Rows == 1 || Columns == 1, CellGrid<T, GridKind::vector, Rows * Columns, 1>,
                           CellGrid<T, GridKind::general, Rows, Columns>> {};

  template <class T, int Rows, int Columns, class From>
  SLUICE_KERNEL Eigen::Matrix<T, Rows, Columns> copy_to_eigen(From const& from) {
    Eigen::Matrix<T, Rows, Columns> to;
    for (int i = 0; i < Rows; ++i) {
      for (int j = 0; j < Columns; ++j) to(i, j) = from(i, j);
    }
    return to;
  }
}  // namespace sluice::detail

namespace sluice {
  template <class T, int N>
  SLUICE_KERNEL Eigen::Matrix<T, N, 1> to_eigen(Vector<T, N> const& vector) {
    return detail::copy_to_eigen<T, N, 1>([&](int i, int) { return vector[i]; });
  }

  template <class T, int Rows, int Columns>
  SLUICE_KERNEL Eigen::Matrix<T, Rows, Columns> to_eigen(Matrix<T, Rows, Columns> const& matrix) {
    return detail::copy_to_eigen<T, Rows, Columns>(matrix);
  }

  template <class T, int N>
  SLUICE_KERNEL Eigen::Matrix<T, N, N> to_eigen(SymmetricMatrix<T, N> const& matrix) {
    return detail::copy_to_eigen<T, N, N>(matrix);
  }

  /// The value of an expression with one column. Unlike Eigen's types, the result is trivially copyable.
  template <class Derived>
  SLUICE_KERNEL auto to_vector(Eigen::MatrixBase<Derived> const& expression) {
    static_assert(Derived::ColsAtCompileTime == 1, "a vector has one column");
    typename Derived::PlainObject const from = expression;
    Vector<typename Derived::Scalar, Derived::RowsAtCompileTime> to;
    for (int i = 0; i < Derived::RowsAtCompileTime; ++i) to[i] = from[i];
    return to;
  }

  /// The same for an expression of any fixed size.
  template <class Derived>
  SLUICE_KERNEL auto to_matrix(Eigen::MatrixBase<Derived> const& expression) {
    typename Derived::PlainObject const from = expression;
    Matrix<typename Derived::Scalar, Derived::RowsAtCompileTime, Derived::ColsAtCompileTime> to;
    for (int i = 0; i < Derived::RowsAtCompileTime; ++i) {
      for (int j = 0; j < Derived::ColsAtCompileTime; ++j) to(i, j) = from(i, j);
    }
    return to;
  }

  /// The same for the lower triangle of a square expression.
  template <class Derived>
  SLUICE_KERNEL auto to_symmetric(Eigen::MatrixBase<Derived> const& expression) {
    static_assert(int{Derived::RowsAtCompileTime} == int{Derived::ColsAtCompileTime}, "a symmetric matrix is square");
    typename Derived::PlainObject const from = expression;
    SymmetricMatrix<typename Derived::Scalar, Derived::RowsAtCompileTime> to;
    for (int i = 0; i < Derived::RowsAtCompileTime; ++i) {
      for (int j = 0; j <= i; ++j) to(i, j) = from(i, j);
    }
    return to;
  }

  /// `Cholesky` for Eigen's types, in place of `llt()`, which cannot run on a GPU. It reads the lower triangle.
  template <std::floating_point T, int N>
  class EigenCholesky {
   public:
    template <class Derived>
    SLUICE_KERNEL explicit EigenCholesky(Eigen::MatrixBase<Derived> const& matrix) : factors_(to_symmetric(matrix)) {}

    SLUICE_KERNEL bool ok() const { return factors_.ok(); }
    SLUICE_KERNEL Eigen::Matrix<T, N, N> inverse() const { return to_eigen(factors_.inverse()); }

    /// Solves for each column of `right`.
    template <class Derived>
    SLUICE_KERNEL Eigen::Matrix<T, N, Derived::ColsAtCompileTime> solve(Eigen::MatrixBase<Derived> const& right) const {
      Eigen::Matrix<T, N, Derived::ColsAtCompileTime> columns = right;
      for (int j = 0; j < Derived::ColsAtCompileTime; ++j) {
        columns.col(j) = to_eigen(factors_.solve(to_vector(columns.col(j))));
      }
      return columns;
    }

   private:
    Cholesky<T, N> factors_;
  };

  template <class Derived>
  SLUICE_DETAIL_HOST_DEVICE EigenCholesky(Eigen::MatrixBase<Derived> const&)
      -> EigenCholesky<typename Derived::Scalar, Derived::RowsAtCompileTime>;
}  // namespace sluice
