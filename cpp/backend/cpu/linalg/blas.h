// The BLAS-like operations that the decompositions are made of. Matrices may have any strides unless one says
// otherwise.
#pragma once

#include "backend/cpu/linalg/matrix.h"

namespace tw::cpu {

template <class T>
struct Blas {
  /// `from` may be the larger, and then its top left corner is copied.
  static void copy(const Matrix<T>& from, const Matrix<T>& to);
  /// Divides a row whose elements are adjacent.
  static void divide(const Matrix<T>& row, T divisor);
  /// Clears the elements below the diagonal.
  static void clear_lower(const Matrix<T>& a);
  /// The largest `magnitude` of an element, or NaN if one is that.
  static double largest(const Matrix<T>& a);

  /// c += alpha a b, by the GEMM if the product is large enough to repay packing.
  static void add_product(double alpha, const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c);
  /// Replaces a row-major `b` with the solution of a x = b. With `is_unit`, the diagonal is taken to be ones.
  static void solve_triangular(const Matrix<T>& a, bool is_upper, bool is_unit, const Matrix<T>& b);
};

extern template struct Blas<float>;
extern template struct Blas<double>;
extern template struct Blas<Complex>;

/// (x, y) = (cosine x + sine y, cosine y - sine x), for two rows.
template <class T>
void rotate(const Matrix<T>& x, const Matrix<T>& y, double cosine, double sine);
/// Multiplies a matrix of three rows by I - tau v vᵀ, where v is (1, second, third).
void reflect_three_rows(const Matrix<double>& a, double second, double third, double tau);

/// Where a recursive algorithm splits `count` rows or columns, of which it has more than 16: near the middle, but so
/// that the first part fills the GEMM's tiles.
inline int split_point(int count) { return (count / 2 + 7) & -8; }

}  // namespace tw::cpu
