// Cholesky, LU and QR. Each splits its matrix in two recursively, so that nearly all its work is in large products.
#pragma once

#include <cstdint>

#include "backend/cpu/linalg/matrix.h"

namespace tw::cpu {

/// The first two work in place on a row-major matrix, and give 0, or the position from 1 of the first bad pivot.
template <class T>
struct Factorizations {
  /// Replaces the upper triangle with U, where A = Uᴴ U, and leaves anything below it.
  static int cholesky(const Matrix<T>& a);
  /// With partial pivoting, in the form of LAPACK's getrf.
  static int lu(const Matrix<T>& a, int32_t* pivots);
  /// By Householder reflections with LAPACK's signs. `q` may be absent.
  static void qr(const Matrix<T>& a, const Matrix<T>& r, const Matrix<T>& q);
};

extern template struct Factorizations<float>;
extern template struct Factorizations<double>;
extern template struct Factorizations<Complex>;

/// Writes exp(a) to a row-major `out`. T is double or `Complex`.
template <class T>
void matrix_exponential(const Matrix<T>& a, const Matrix<T>& out);

}  // namespace tw::cpu
