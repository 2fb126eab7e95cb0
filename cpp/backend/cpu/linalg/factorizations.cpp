#include "backend/cpu/linalg/factorizations.h"

#include <algorithm>

#include "backend/cpu/linalg/blas.h"

namespace tw::cpu {
namespace {

/// Cholesky and LU stop splitting at this many columns.
constexpr int kPanel = 16;

/// c -= aᴴ a, in the upper triangle and a little beyond it.
template <class T>
void subtract_gram(const Matrix<T>& a, const Matrix<T>& c) {
  // Below this size, skipping a quarter of the work saves less than smaller products lose.
  constexpr int kLargestWhole = 32;
  if (c.rows <= kLargestWhole) return Blas<T>::add_product(-1, a.adjoint(), a, c);
  const int half = split_point(c.rows);
  const Matrix<T> left = a.block(0, 0, a.rows, half);
  const Matrix<T> right = a.from(0, half);
  subtract_gram(left, c.block(0, 0, half, half));
  Blas<T>::add_product(-1, left.adjoint(), right, c.block(0, half, half, right.columns));
  subtract_gram(right, c.from(half, half));
}

template <class T>
int unblocked_cholesky(const Matrix<T>& a) {
  for (int i = 0; i < a.rows; ++i) {
    const Matrix<T> row = a.row(i).from(0, i);
    Blas<T>::add_product(-1, a.block(0, i, i, 1).adjoint(), a.block(0, i, i, row.columns), row);
    const auto pivot = std::real(a(i, i));
    if (!(pivot > 0)) return i + 1;
    a(i, i) = std::sqrt(pivot);
    Blas<T>::divide(row.from(0, 1), a(i, i));
  }
  return 0;
}

template <class T>
class LuFactorization {
 public:
  LuFactorization(const Matrix<T>& a, int32_t* pivots)
      : a_(a), pivots_(pivots), buffer_(std::min(a.columns, kPanel), a.rows) {}

  int run() {
    const int count = std::min(a_.rows, a_.columns);
    factor(0, count);
    if (a_.columns > count) update(0, count, a_.columns - count);
    return info_;
  }

 private:
  void factor(int first, int count) {
    if (count <= kPanel) return factor_panel(first, count);
    const int half = split_point(count);
    factor(first, half);
    update(first, half, count - half);
    factor(first + half, count - half);
  }

  /// Applies `count` finished columns to the `width` that follow them.
  [[gnu::noinline]] void update(int first, int count, int width) const {
    const int next = first + count;
    const Matrix<T> upper = a_.block(first, next, count, width);
    Blas<T>::solve_triangular(a_.block(first, first, count, count), false, true, upper);
    const int below = a_.rows - next;
    if (below > 0)
      Blas<T>::add_product(-1, a_.block(next, first, below, count), upper, a_.block(next, next, below, width));
  }

  /// Works on a transposed copy, in which each column is a run of memory.
  [[gnu::noinline]] void factor_panel(int first, int count) {
    const Matrix<T> panel = a_.block(first, first, a_.rows - first, count);
    const Matrix<T> columns = buffer_.block(0, 0, count, panel.rows);
    Blas<T>::copy(panel.transposed(), columns);
    for (int j = 0; j < count; ++j) {
      const Matrix<T> head = columns.block(j, 0, 1, j);
      const Matrix<T> tail = columns.row(j).from(0, j);
      Blas<T>::solve_triangular(columns.block(0, 0, j, j).transposed(), false, true, head.transposed());
      Blas<T>::add_product(-1, head, columns.block(0, j, j, tail.columns), tail);

      const int pivot = j + position_of_largest(tail.data, tail.columns);
      pivots_[first + j] = first + pivot + 1;
      if (pivot != j) {
#pragma clang loop unroll(disable) vectorize(disable)
        for (int k = 0; k < count; ++k) std::swap(columns(k, j), columns(k, pivot));
        T* row = &a_(first + j, 0);
        std::swap_ranges(row, row + a_.columns, &a_(first + pivot, 0));
      }
      if (tail(0, 0) != T{}) {
        Blas<T>::divide(tail.from(0, 1), tail(0, 0));
      } else if (info_ == 0) {
        info_ = first + j + 1;
      }
    }
    Blas<T>::copy(columns.transposed(), panel);
  }

  static int position_of_largest(const T* values, int count) {
    int position = 0;
    auto largest = magnitude(values[0]);
    for (int i = 1; i < count; ++i) {
      if (magnitude(values[i]) > largest) [[unlikely]] {
        largest = magnitude(values[position = i]);
      }
    }
    return position;
  }

  Matrix<T> a_;
  int32_t* pivots_;
  TemporaryMatrix<T> buffer_;
  int info_ = 0;
};

/// The QR of Elmroth and Gustavson. Each block of reflections is kept as I - V T Vᴴ, with T upper triangular.
template <class T>
class QrFactorization {
 public:
  explicit QrFactorization(const Matrix<T>& a)
      : count_(std::min(a.rows, a.columns)),
        columns_(a.columns, a.rows),
        reflectors_(count_, a.rows),
        triangles_(count_, std::min(count_, kBlock)) {
    Blas<T>::copy(a.transposed(), columns_);
    for (int first = 0; first < count_; first += kBlock) {
      const int count = std::min(kBlock, count_ - first);
      factor(first, count);
      const int next = first + count;
      if (next < a.columns) reflect(first, count, true, columns_.from(next, first).transposed());
    }
  }

  void write_r(const Matrix<T>& r) const {
    Blas<T>::copy(columns_.transposed(), r);
    Blas<T>::clear_lower(r);
  }

  void write_q(const Matrix<T>& q) const {
    const TemporaryMatrix<T> columns(q.columns, q.rows);
    for (int i = 0; i < q.columns; ++i) columns(i, i) = 1;
    for (int first = (count_ - 1) / kBlock * kBlock; first >= 0; first -= kBlock) {
      reflect(first, std::min(kBlock, count_ - first), false, columns.from(first, first).transposed());
    }
    Blas<T>::copy(columns.transposed(), q);
  }

 private:
  /// Wider blocks make better products, but T costs more, and V has more zeros.
  static constexpr int kBlock = 64;

  Matrix<T> v(int first, int count) const {
    return reflectors_.block(first, first, count, reflectors_.columns - first).transposed();
  }
  Matrix<T> t(int first, int count) const { return triangles_.block(first, first % kBlock, count, count); }

  void factor(int first, int count) const {
    if (count == 1) return make_reflector(first);
    const int half = count / 2;
    const int rest = count - half;
    factor(first, half);
    reflect(first, half, true, columns_.block(first + half, first, rest, columns_.columns - first).transposed());
    factor(first + half, rest);

    const TemporaryMatrix<T> overlap(half, rest);
    const TemporaryMatrix<T> scaled(half, rest);
    Blas<T>::add_product(1, v(first, half).from(half, 0).adjoint(), v(first + half, rest), overlap);
    Blas<T>::add_product(1, t(first, half), overlap, scaled);
    Blas<T>::add_product(-1, scaled, t(first + half, rest), t(first, count).block(0, half, half, rest));
  }

  /// Multiplies `c` on the left by a block of reflections, or by its inverse.
  [[gnu::noinline]] void reflect(int first, int count, bool inverts, const Matrix<T>& c) const {
    const TemporaryMatrix<T> projection(count, c.columns);
    const TemporaryMatrix<T> scaled(count, c.columns);
    Blas<T>::add_product(1, v(first, count).adjoint(), c, projection);
    Blas<T>::add_product(1, inverts ? t(first, count).adjoint() : t(first, count), projection, scaled);
    Blas<T>::add_product(-1, v(first, count), scaled, c);
  }

  /// Finds the reflection that leaves a real number on the diagonal of column `j`, and zeros below it.
  [[gnu::noinline]] void make_reflector(int j) const {
    using Real = decltype(magnitude(T{}));
    const Matrix<T> column = columns_.row(j).from(0, j);
    const Matrix<T> reflector = reflectors_.row(j).from(0, j);
    T& diagonal = column(0, 0);
    const double below = Blas<T>::largest(column.from(0, 1));
    if (below != 0 || std::imag(diagonal) != 0) {
      // The column is scaled, so that its squares neither overflow nor vanish.
      const auto scale = static_cast<Real>(std::max<double>(below, magnitude(diagonal)));
      Blas<T>::copy(column, reflector);
      Blas<T>::divide(reflector, scale);
      T squares = 0;
      Blas<T>::add_product(1, reflector, reflector.adjoint(), {&squares, 1, 1});
      const T head = reflector(0, 0);
      const Real beta = -std::copysign(std::sqrt(std::real(squares)), std::real(head));
      Blas<T>::divide(reflector, head - beta);
      t(j, 1)(0, 0) = (beta - head) / beta;
      diagonal = beta * scale;
    }
    reflector(0, 0) = 1;
  }

  int count_;
  // These two are transposed, so that each column is a run of memory.
  TemporaryMatrix<T> columns_;
  TemporaryMatrix<T> reflectors_;
  TemporaryMatrix<T> triangles_;  ///< Each block's T, one below another.
};

}  // namespace

template <class T>
int Factorizations<T>::cholesky(const Matrix<T>& a) {
  if (a.rows <= kPanel) return unblocked_cholesky(a);
  const int half = split_point(a.rows);
  const Matrix<T> corner = a.block(0, 0, half, half);
  const Matrix<T> side = a.block(0, half, half, a.columns - half);
  if (const int info = cholesky(corner)) return info;
  Blas<T>::solve_triangular(corner.adjoint(), false, false, side);
  subtract_gram(side, a.from(half, half));
  const int info = cholesky(a.from(half, half));
  return info == 0 ? 0 : half + info;
}

template <class T>
int Factorizations<T>::lu(const Matrix<T>& a, int32_t* pivots) {
  return LuFactorization<T>(a, pivots).run();
}

template <class T>
void Factorizations<T>::qr(const Matrix<T>& a, const Matrix<T>& r, const Matrix<T>& q) {
  const QrFactorization<T> factorization(a);
  factorization.write_r(r);
  if (q) factorization.write_q(q);
}

template struct Factorizations<float>;
template struct Factorizations<double>;
template struct Factorizations<Complex>;

}  // namespace tw::cpu
