// Gives Eigen's products to our kernels, mostly through the templates that it specialises for an external BLAS. Ours
// are faster than Eigen's when those are built for size, and Eigen's would be a third of its code.
//
// The GEMM may read a vector past the end of Eigen's memory. In wasm the allocator's own data always follows.
#pragma once

#include <Eigen/Core>
#include <Eigen/Householder>
#include <Eigen/Jacobi>

#include "backend/cpu/linalg/blas.h"

namespace tw::cpu {

template <class T>
[[gnu::always_inline]] inline Matrix<T> from_eigen(const T* data, int rows, int columns, ptrdiff_t stride, int order,
                                                   bool is_conjugated = false) {
  const bool is_row_major = order == Eigen::RowMajor;
  return {const_cast<T*>(data), rows, columns, is_row_major ? stride : 1, is_row_major ? 1 : stride, is_conjugated};
}

/// c += alpha a b, where Eigen's `mode` selects a triangle of `a`, or is 0 for all of it.
template <class T>
[[gnu::noinline]] void add_eigen_product(T alpha, int mode, const Matrix<T>& a, const Matrix<T>& b,
                                         const Matrix<T>& c) {
  if (mode == 0 && std::imag(alpha) == 0) return Blas<T>::add_product(std::real(alpha), a, b, c);
  // Our products have neither triangles nor a complex factor, so both go into a copy.
  const TemporaryMatrix<T> copy(a.columns, a.rows);
  const Matrix<T> scaled = copy.transposed();
  Blas<T>::copy(a, scaled);
  if (mode & Eigen::Upper) Blas<T>::clear_lower(scaled);
  if (mode & Eigen::Lower) Blas<T>::clear_lower(copy);
  if (mode & (Eigen::UnitDiag | Eigen::ZeroDiag)) {
    for (int i = 0; i < std::min(a.rows, a.columns); ++i) scaled(i, i) = mode & Eigen::UnitDiag ? 1 : 0;
  }
  for (T* element = copy.data; element != copy.data + a.rows * a.columns; ++element) *element *= alpha;
  Blas<T>::add_product(1, scaled, b, c);
}

template <class T, int kMode, int kOrder, bool kConjugatesA, bool kConjugatesX>
struct EigenMatrixVectorProduct {
  static void run(int rows, int columns, const T* a, ptrdiff_t stride, const T* x, ptrdiff_t x_step, T* y,
                  ptrdiff_t y_step, T alpha) {
    add_eigen_product(alpha, kMode, from_eigen(a, rows, columns, stride, kOrder, kConjugatesA),
                      from_eigen(x, columns, 1, x_step, Eigen::RowMajor, kConjugatesX),
                      from_eigen(y, rows, 1, y_step, Eigen::RowMajor));
  }
  static void run(int rows, int columns, const auto& a, const auto& x, T* y, ptrdiff_t y_step, T alpha) {
    run(rows, columns, a.data(), a.stride(), x.data(), x.stride(), y, y_step, alpha);
  }
};

template <class T, int kMode, int kOrderA, bool kConjugatesA, int kOrderB, bool kConjugatesB>
struct EigenMatrixProduct {
  using Traits = Eigen::internal::gebp_traits<T, T>;

  static void run(int rows, int columns, int depth, const T* a, ptrdiff_t a_stride, const T* b, ptrdiff_t b_stride,
                  T* c, ptrdiff_t /*c_step*/, ptrdiff_t c_stride, T alpha, auto& /*blocking*/,
                  const void* /*threads*/ = nullptr) {
    add_eigen_product(alpha, kMode, from_eigen(a, rows, depth, a_stride, kOrderA, kConjugatesA),
                      from_eigen(b, depth, columns, b_stride, kOrderB, kConjugatesB),
                      from_eigen(c, rows, columns, c_stride, Eigen::ColMajor));
  }
};

}  // namespace tw::cpu

namespace Eigen::internal {

template <class T, int kOrderA, bool kConjugatesA, int kOrderB, bool kConjugatesB>
struct general_matrix_matrix_product<Index, T, kOrderA, kConjugatesA, T, kOrderB, kConjugatesB, ColMajor, 1>
    : tw::cpu::EigenMatrixProduct<T, 0, kOrderA, kConjugatesA, kOrderB, kConjugatesB> {};

template <class T, int kMode, int kOrderA, bool kConjugatesA, int kOrderB, bool kConjugatesB>
struct product_triangular_matrix_matrix<T, Index, kMode, true, kOrderA, kConjugatesA, kOrderB, kConjugatesB, ColMajor,
                                        1, Specialized>
    : tw::cpu::EigenMatrixProduct<T, kMode, kOrderA, kConjugatesA, kOrderB, kConjugatesB> {};

template <class T, class A, bool kConjugatesA, class X, bool kConjugatesX>
struct general_matrix_vector_product<Index, T, A, ColMajor, kConjugatesA, T, X, kConjugatesX, Specialized>
    : tw::cpu::EigenMatrixVectorProduct<T, 0, ColMajor, kConjugatesA, kConjugatesX> {};

template <class T, class A, bool kConjugatesA, class X, bool kConjugatesX>
struct general_matrix_vector_product<Index, T, A, RowMajor, kConjugatesA, T, X, kConjugatesX, Specialized>
    : tw::cpu::EigenMatrixVectorProduct<T, 0, RowMajor, kConjugatesA, kConjugatesX> {};

template <class T, int kMode, bool kConjugatesA, bool kConjugatesX>
struct triangular_matrix_vector_product<Index, kMode, T, kConjugatesA, T, kConjugatesX, ColMajor, Specialized>
    : tw::cpu::EigenMatrixVectorProduct<T, kMode, ColMajor, kConjugatesA, kConjugatesX> {};

template <class T, int kMode, bool kConjugatesA, bool kConjugatesX>
struct triangular_matrix_vector_product<Index, kMode, T, kConjugatesA, T, kConjugatesX, RowMajor, Specialized>
    : tw::cpu::EigenMatrixVectorProduct<T, kMode, RowMajor, kConjugatesA, kConjugatesX> {};

template <class T, int kAlignment>
struct apply_rotation_in_the_plane_selector<T, double, Dynamic, kAlignment, false> {
  static void run(T* x, Index x_step, T* y, Index y_step, Index count, double cosine, double sine) {
    const int columns = static_cast<int>(count);
    tw::cpu::rotate<T>({x, 1, columns, 0, x_step}, {y, 1, columns, 0, y_step}, cosine, sine);
  }
};

}  // namespace Eigen::internal

// The inner loops of the real Schur form, which at this optimisation level would make several calls for each element.
namespace Eigen {

template <>
template <>
inline void MatrixBase<Block<MatrixXd>>::applyHouseholderOnTheLeft(const Vector2d& tail, const double& tau,
                                                                   double* /*workspace*/) {
  const auto block = tw::cpu::from_eigen(derived().data(), 3, cols(), outerStride(), ColMajor);
  tw::cpu::reflect_three_rows(block, tail[0], tail[1], tau);
}

template <>
template <>
inline void MatrixBase<Block<MatrixXd>>::applyHouseholderOnTheRight(const Vector2d& tail, const double& tau,
                                                                    double* /*workspace*/) {
  const auto block = tw::cpu::from_eigen(derived().data(), 3, rows(), outerStride(), RowMajor);
  tw::cpu::reflect_three_rows(block, tail[0], tail[1], tau);
}

}  // namespace Eigen
