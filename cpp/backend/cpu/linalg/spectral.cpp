// The one unit that compiles Eigen. It takes long, so it includes almost none of our headers, and all binaries share
// it.
#include "backend/cpu/linalg/spectral.h"

#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

#include "backend/cpu/linalg/eigen_products.h"

namespace tw::cpu {
namespace {

template <class T>
using Dense = Eigen::MatrixX<T>;

template <class Plain>
Matrix<typename Plain::Scalar> matrix_of(const Plain& dense) {
  return from_eigen(dense.data(), dense.rows(), dense.cols(), dense.rows(), Eigen::ColMajor);
}

template <class T>
Dense<T> to_dense(const Matrix<T>& a) {
  Dense<T> dense(a.rows, a.columns);
  Blas<T>::copy(a, matrix_of(dense));
  return dense;
}

template <class T>
void write_values(const Eigen::VectorX<T>& values, const Matrix<T>& out) {
  std::copy_n(values.data(), out.columns, out.data);
}

/// The divide-and-conquer SVD, with its options chosen at run time. As template arguments they would repeat its code.
struct RealSvd : Eigen::BDCSVD<Dense<double>> {
  RealSvd(const Dense<double>& a, unsigned options) {
    allocate(a.rows(), a.cols(), options);
    compute(a);
  }
};

bool svd_of(const Matrix<double>& a, const Matrix<double>& values, const Matrix<double>& u, const Matrix<double>& vh) {
  const unsigned vectors = (u.columns == a.rows ? Eigen::ComputeFullU : Eigen::ComputeThinU) |
                           (vh.rows == a.columns ? Eigen::ComputeFullV : Eigen::ComputeThinV);
  const RealSvd svd(to_dense(a), u ? vectors : 0);
  if (svd.info() != Eigen::Success) return false;
  write_values(svd.singularValues(), values);
  if (!u) return true;
  Blas<double>::copy(matrix_of(svd.matrixU()), u);
  Blas<double>::copy(matrix_of(svd.matrixV()).adjoint(), vh);
  return true;
}

/// Reflections in the one form that the eigensolvers have instantiated already.
using Reflections = Eigen::HessenbergDecomposition<Dense<Complex>>::HouseholderSequenceType;

/// `reflections` times the identity of `out`'s shape with `corner` at its top left.
void write_reflected(const Reflections& reflections, const Matrix<double>& corner, const Matrix<Complex>& out,
                     bool conjugates) {
  Dense<Complex> product = Dense<Complex>::Identity(out.rows, out.columns);
  for (int j = 0; j < corner.columns; ++j) {
    for (int i = 0; i < corner.rows; ++i) product(i, j) = corner(i, j);
  }
  reflections.applyThisOnTheLeft(product);
  Matrix<Complex> result = matrix_of(product);
  result.is_conjugated = conjugates;
  Blas<Complex>::copy(result, out);
}

/// A complex matrix has a real bidiagonal form, so the real solver serves it too.
bool svd_of(const Matrix<Complex>& a, const Matrix<double>& values, const Matrix<Complex>& u,
            const Matrix<Complex>& vh) {
  if (a.rows < a.columns) return svd_of(a.transposed(), values, vh.transposed(), u.transposed());
  const int size = a.columns;
  Dense<Complex> reflectors = to_dense(a);
  const TemporaryMatrix<double> bands(2, size);
  Eigen::internal::upperbidiagonalization_inplace_unblocked(reflectors, &bands(0, 0), &bands(1, 0));

  const TemporaryMatrix<double> bidiagonal(size, size);
  Eigen::VectorX<Complex> left_factors(size);
  Eigen::VectorX<Complex> right_factors(size - 1);
  for (int i = 0; i < size; ++i) {
    bidiagonal(i, i) = bands(0, i);
    left_factors(i) = reflectors(i, i);
    if (i + 1 == size) break;
    bidiagonal(i, i + 1) = bands(1, i);
    right_factors(i) = std::conj(reflectors(i, i + 1));
  }
  if (!u) return svd_of(bidiagonal, values, {}, {});
  const TemporaryMatrix<double> real_u(size, size);
  const TemporaryMatrix<double> real_vh(size, size);
  if (!svd_of(bidiagonal, values, real_u, real_vh)) return false;
  write_reflected({reflectors, left_factors.conjugate()}, real_u, u, false);
  const Dense<Complex> right = to_dense(matrix_of(reflectors).block(0, 0, size, size).adjoint());
  write_reflected(Reflections(right, right_factors.conjugate()).setLength(size - 1).setShift(1), real_vh.transposed(),
                  vh.transposed(), true);
  return true;
}

/// The real solver gives exactly real eigenvalues and exactly conjugate pairs, which the complex one would not.
bool eig_of(const Matrix<double>& a, const Matrix<Complex>& values, const Matrix<Complex>& vectors) {
  const Eigen::EigenSolver<Dense<double>> solver(to_dense(a), static_cast<bool>(vectors));
  if (solver.info() != Eigen::Success) return false;
  write_values(solver.eigenvalues(), values);
  if (vectors) Blas<Complex>::copy(matrix_of(solver.eigenvectors()), vectors);
  return true;
}

/// Solves for eigenvector `k` of an upper triangular matrix, as a row of unit length. As in LAPACK's trevc, it is
/// scaled down as it grows. Eigen's `ComplexEigenSolver` does not do that, and overflows where an eigenvalue repeats
/// often.
void back_substitute(const Matrix<Complex>& triangle, int k, const Matrix<Complex>& vector) {
  constexpr double kTiny = 1e-280;
  const Complex value = triangle(k, k);
  const double least_gap = std::max(std::numeric_limits<double>::epsilon() * magnitude(value), kTiny);
  vector(0, k) = 1;
  for (int i = k - 1; i >= 0; --i) {
    const Matrix<Complex> element = vector.block(0, i, 1, 1);
    Blas<Complex>::add_product(1, triangle.block(i, i + 1, 1, k - i), vector.block(0, i + 1, 1, k - i).transposed(),
                               element);
    const Complex gap = value - triangle(i, i);
    Blas<Complex>::divide(element, magnitude(gap) < least_gap ? least_gap : gap);
    if (const double size = magnitude(vector(0, i)); size > 1)
      Blas<Complex>::divide(vector.block(0, i, 1, k - i + 1), size);
  }
  Complex squares = 0;
  Blas<Complex>::add_product(1, vector, vector.adjoint(), {&squares, 1, 1});
  Blas<Complex>::divide(vector, std::sqrt(squares.real()));
}

bool eig_of(const Matrix<Complex>& a, const Matrix<Complex>& values, const Matrix<Complex>& vectors) {
  const Eigen::ComplexSchur<Dense<Complex>> schur(to_dense(a), static_cast<bool>(vectors));
  if (schur.info() != Eigen::Success) return false;
  const Matrix<Complex> triangle = matrix_of(schur.matrixT());
  for (int k = 0; k < a.rows; ++k) values(0, k) = triangle(k, k);
  if (!vectors) return true;
  const TemporaryMatrix<Complex> rows(a.rows, a.rows);
  for (int k = 0; k < a.rows; ++k) back_substitute(triangle, k, rows.row(k));
  std::fill_n(vectors.data, a.rows * a.rows, 0);
  Blas<Complex>::add_product(1, matrix_of(schur.matrixU()), rows.transposed(), vectors);
  return true;
}

}  // namespace

template <class T>
bool Spectral<T>::svd(const Matrix<T>& a, const Matrix<double>& values, const Matrix<T>& u, const Matrix<T>& vh) {
  return svd_of(a, values, u, vh);
}

template <class T>
bool Spectral<T>::eigh(const Matrix<T>& a, const Matrix<double>& values, const Matrix<T>& vectors) {
  const Eigen::SelfAdjointEigenSolver<Dense<T>> solver(to_dense(a),
                                                       vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return false;
  write_values(solver.eigenvalues(), values);
  if (vectors) Blas<T>::copy(matrix_of(solver.eigenvectors()), vectors);
  return true;
}

template <class T>
bool Spectral<T>::eig(const Matrix<T>& a, const Matrix<Complex>& values, const Matrix<Complex>& vectors) {
  return eig_of(a, values, vectors);
}

template struct Spectral<double>;
template struct Spectral<Complex>;

}  // namespace tw::cpu
