// The SVD and eigenvalues, which are Eigen's. T is double or `Complex`.
#pragma once

#include "backend/cpu/linalg/matrix.h"

namespace tw::cpu {

/// The input must be finite, and near 1 at its largest. The values are one row, and the vectors are contiguous or
/// absent. Each returns whether its iteration converged.
template <class T>
struct Spectral {
  static bool svd(const Matrix<T>& a, const Matrix<double>& values, const Matrix<T>& u, const Matrix<T>& vh);
  /// Reads only the lower triangle.
  static bool eigh(const Matrix<T>& a, const Matrix<double>& values, const Matrix<T>& vectors);
  static bool eig(const Matrix<T>& a, const Matrix<Complex>& values, const Matrix<Complex>& vectors);
};

extern template struct Spectral<double>;
extern template struct Spectral<Complex>;

}  // namespace tw::cpu
