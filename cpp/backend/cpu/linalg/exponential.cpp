// The matrix exponential by scaling and squaring, with the Padé approximant of degree 13 (Higham, 2005).
#include <algorithm>
#include <limits>

#include "backend/cpu/linalg/blas.h"
#include "backend/cpu/linalg/factorizations.h"

namespace tw::cpu {
namespace {

constexpr int kDegree = 13;
/// Up to this 1-norm, the approximant is as accurate as a double.
constexpr double kLargestNorm = 5.37;

/// The coefficient of a power in the numerator. The denominator's differ only in the sign of the odd ones.
double pade_coefficient(int power) {
  double coefficient = 1;
  for (int k = 0; k < power; ++k) coefficient *= static_cast<double>(kDegree - k) / ((2 * kDegree - k) * (k + 1));
  return coefficient;
}

template <class T>
double one_norm(const Matrix<T>& a) {
  const TemporaryMatrix<double> sums(1, a.columns);
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < a.columns; ++j) sums(0, j) += magnitude(a(i, j));
  }
  return Blas<double>::largest(sums);
}

/// All the elements of a contiguous matrix, as one row.
template <class T>
Matrix<T> flattened(const Matrix<T>& a) {
  return {a.data, 1, a.rows * a.columns};
}

/// to += weight * from.
template <class T>
[[gnu::noinline]] void add_multiple(double weight, const Matrix<T>& from, const Matrix<T>& to) {
  T one = 1;
  Blas<T>::add_product(weight, {&one, 1, 1}, flattened(from), flattened(to));
}

/// a = a b.
template <class T>
[[gnu::noinline]] void multiply_in_place(const Matrix<T>& a, const Matrix<T>& b) {
  const TemporaryMatrix<T> product(a.rows, a.columns);
  Blas<T>::add_product(1, a, b, product);
  Blas<T>::copy(product, a);
}

}  // namespace

template <class T>
void matrix_exponential(const Matrix<T>& a, const Matrix<T>& out) {
  const int size = a.rows;
  const double norm = one_norm(a);
  if (!std::isfinite(norm)) {
    std::fill_n(out.data, size * size, T{1} * std::numeric_limits<double>::quiet_NaN());
    return;
  }
  const int squarings = norm > kLargestNorm ? std::ilogb(norm / kLargestNorm) + 1 : 0;
  const TemporaryMatrix<T> scaled(size, size);
  Blas<T>::copy(a, scaled);
  Blas<T>::divide(flattened(scaled), std::ldexp(1.0, squarings));

  const TemporaryMatrix<T> square(size, size);
  const TemporaryMatrix<T> power(size, size);
  const TemporaryMatrix<T> even(size, size);
  const TemporaryMatrix<T> odd(size, size);
  Blas<T>::add_product(1, scaled, scaled, square);
  for (int i = 0; i < size; ++i) power(i, i) = 1;
  for (int k = 0; k < kDegree; k += 2) {
    if (k == 2) Blas<T>::copy(square, power);
    if (k > 2) multiply_in_place(power, square);
    add_multiple(pade_coefficient(k), power, even);
    add_multiple(pade_coefficient(k + 1), power, odd);
  }
  multiply_in_place(odd, scaled);

  // (even - odd) out = even + odd.
  Blas<T>::copy(even, out);
  add_multiple(1, odd, out);
  add_multiple(-1, odd, even);
  std::vector<int32_t> pivots(size);
  Factorizations<T>::lu(even, pivots.data());
  for (int i = 0; i < size; ++i) {
    if (pivots[i] - 1 != i) std::swap_ranges(&out(i, 0), &out(i, 0) + size, &out(pivots[i] - 1, 0));
  }
  Blas<T>::solve_triangular(even, false, true, out);
  Blas<T>::solve_triangular(even, true, false, out);
  for (int i = 0; i < squarings; ++i) multiply_in_place(out, out);
}

template void matrix_exponential(const Matrix<double>&, const Matrix<double>&);
template void matrix_exponential(const Matrix<Complex>&, const Matrix<Complex>&);

}  // namespace tw::cpu
