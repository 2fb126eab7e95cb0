#include "backend/cpu/linalg/blas.h"

#include "backend/cpu/copy.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/transpose.h"

namespace tw::cpu {
namespace {

/// A product goes to the GEMM if it has this many multiplications, and no side shorter than `kShortestGemmSide`.
constexpr int64_t kSmallestGemm = 16 * 16 * 32;
constexpr int kShortestGemmSide = 8;
/// A triangular system up to this size is solved by substitution.
constexpr int kLargestSubstitution = 16;

/// A matrix's memory, as the GEMM takes it.
class BorrowedStorage final : public Storage {
 public:
  BorrowedStorage(void* data, DType dtype) : Storage(Device::Cpu, dtype, 0, 0) {
    host_ = static_cast<std::byte*>(data);
  }
};

template <class T>
[[gnu::noinline]] View view_of(const Matrix<T>& matrix) {
  const DType dtype = std::is_same_v<T, float> ? DType::Float32 : DType::Float64;
  return {make_ref<BorrowedStorage>(matrix.data, dtype),
          0,
          {matrix.rows, matrix.columns},
          {matrix.row_stride, matrix.column_stride}};
}

[[gnu::noinline]] void gemm(double alpha, const View& a, const View& b, const View& c) {
  contract({.a = a, .b = b, .out = c, .epilogue = {.alpha = alpha, .addend = c}});
}

template <class T>
void gemm(double alpha, const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c) {
  gemm(alpha, view_of(a), view_of(b), view_of(c));
}

/// One real product of twice the depth and width: each row of `b` is followed by i times itself.
void gemm(double alpha, const Matrix<Complex>& a, const Matrix<Complex>& b, const Matrix<Complex>& c) {
  const TemporaryMatrix<Complex> left(a.rows, a.columns);
  const TemporaryMatrix<Complex> right(2 * b.rows, b.columns);
  Blas<Complex>::copy(a, left);
  for (int k = 0; k < b.rows; ++k) {
    for (int j = 0; j < b.columns; ++j) {
      const Complex value = right(2 * k, j) = b.value(k, j);
      right(2 * k + 1, j) = {-value.imag(), value.real()};
    }
  }
  const auto parts = [](const Matrix<Complex>& matrix) {
    return Matrix<double>{reinterpret_cast<double*>(matrix.data), matrix.rows, 2 * matrix.columns,
                          2 * matrix.row_stride};
  };
  gemm(alpha, parts(left), parts(right), parts(c));
}

/// Adds the rows of `b`, weighted by the one row of `a`, to `kVectors` vectors of `c`.
template <int kVectors, class T>
HWY_INLINE void add_weighted_strip(T alpha, const T* a, ptrdiff_t a_stride, const T* b, ptrdiff_t b_stride, int depth,
                                   T* c) {
  const Tag<T> d;
  Vector<T> sums[kVectors];
  for (Vector<T>& sum : sums) sum = zero(d);
#pragma clang loop unroll(disable)
  for (int k = 0; k < depth; ++k, a += a_stride, b += b_stride) {
    const Vector<T> weight = splat(d, *a);
    for (int v = 0; v < kVectors; ++v) sums[v] = multiply_add(weight, load(b + v * kLanes<T>), sums[v]);
  }
  for (int v = 0; v < kVectors; ++v, c += kLanes<T>) store<T>(multiply_add(splat(d, alpha), sums[v], load(c)), c);
}

/// The product for the first `columns` columns, a whole number of vectors, where `b` and `c` are row-major.
template <class T>
HWY_NOINLINE void add_weighted_rows(T alpha, const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c, int columns) {
  constexpr int kVectors = 8;  // Enough to hide the latency of the additions.
  const int depth = a.columns;
  const ptrdiff_t a_stride = a.column_stride;
  const ptrdiff_t b_stride = b.row_stride;
  for (int i = 0; i < c.rows; ++i) {
    const T* weights = &a(i, 0);
    T* out = &c(i, 0);
    int j = 0;
    for (; j + kVectors * kLanes<T> <= columns; j += kVectors * kLanes<T>) {
      add_weighted_strip<kVectors>(alpha, weights, a_stride, b.data + j, b_stride, depth, out + j);
    }
    for (; j < columns; j += kLanes<T>) {
      add_weighted_strip<1>(alpha, weights, a_stride, b.data + j, b_stride, depth, out + j);
    }
  }
}

template <class T>
HWY_NOINLINE T dot(const T* x, const T* y, int count) {
  constexpr int kVectors = 4;
  const Tag<T> d;
  Vector<T> sums[kVectors]{zero(d), zero(d), zero(d), zero(d)};
  int k = 0;
#pragma clang loop unroll(disable)
  for (; k + kVectors * kLanes<T> <= count; k += kVectors * kLanes<T>) {
    for (int v = 0; v < kVectors; ++v) {
      sums[v] = multiply_add(load(x + k + v * kLanes<T>), load(y + k + v * kLanes<T>), sums[v]);
    }
  }
  T sum = hn::ReduceSum(d, (sums[0] + sums[1]) + (sums[2] + sums[3]));
#pragma clang loop unroll(disable)
  for (; k < count; ++k) sum += x[k] * y[k];
  return sum;
}

/// Without the recovery of infinities that makes std::complex's product a call.
template <class T>
T multiply(T a, T b) {
  if constexpr (kIsComplex<T>) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return a * b;
  }
}

/// The product, an element at a time.
template <class T>
void add_dot_products(double alpha, const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c) {
  const auto sum_for = [&](int i, int j) {
    if constexpr (!kIsComplex<T>) {
      if (a.column_stride == 1 && b.row_stride == 1) return dot(&a(i, 0), &b(0, j), a.columns);
    }
    T sum = 0;
#pragma clang loop unroll(disable) vectorize(disable)
    for (int k = 0; k < a.columns; ++k) sum += multiply(a.value(i, k), b.value(k, j));
    return sum;
  };
  for (int i = 0; i < c.rows; ++i) {
    for (int j = 0; j < c.columns; ++j) c(i, j) += static_cast<decltype(magnitude(T{}))>(alpha) * sum_for(i, j);
  }
}

/// Copies column-major to row-major. Rows that lie a power of two apart evict each other from the cache, so each tile
/// passes through a buffer, and both matrices are touched a whole cache line at a time.
template <class T>
HWY_NOINLINE void copy_transposing(const Matrix<T>& from, const Matrix<T>& to) {
  constexpr int kSide = 32;
  std::array<T, kSide * kSide> tile;
  for (int i = 0; i < to.rows; i += kSide) {
    for (int j = 0; j < to.columns; j += kSide) {
      const int rows = std::min(kSide, to.rows - i);
      const int columns = std::min(kSide, to.columns - j);
      transpose_plane(&from(i, j), from.column_stride, tile.data(), kSide, rows, columns);
      for (int row = 0; row < rows; ++row) copy_run(tile.data() + row * kSide, &to(i + row, j), columns);
    }
  }
}

template <class T>
bool is_row_major(const Matrix<T>& matrix) {
  return matrix.column_stride == 1 && matrix.columns > 1;
}

}  // namespace

template <class T>
void Blas<T>::copy(const Matrix<T>& from, const Matrix<T>& to) {
  if (!is_row_major(to) && is_row_major(to.transposed())) return copy(from.transposed(), to.transposed());
  if constexpr (!kIsComplex<T>) {
    if (to.column_stride == 1 && from.column_stride == 1) {
      for (int i = 0; i < to.rows; ++i) copy_run(&from(i, 0), &to(i, 0), to.columns);
      return;
    }
    if (to.column_stride == 1 && from.row_stride == 1) return copy_transposing(from, to);
  }
  for (int i = 0; i < to.rows; ++i) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (int j = 0; j < to.columns; ++j) to(i, j) = from.value(i, j);
  }
}

template <class T>
void Blas<T>::divide(const Matrix<T>& row, T divisor) {
  T* const data = row.data;
  for (int j = 0, count = row.columns; j < count; ++j) data[j] /= divisor;
}

template <class T>
void Blas<T>::clear_lower(const Matrix<T>& a) {
  for (int i = 1; i < a.rows; ++i) {
    const int count = std::min(i, a.columns);
    if (a.column_stride == 1) {
      std::fill_n(&a(i, 0), count, T{});
      continue;
    }
#pragma clang loop unroll(disable) vectorize(disable)
    for (int j = 0; j < count; ++j) a(i, j) = 0;
  }
}

template <class T>
double Blas<T>::largest(const Matrix<T>& a) {
  double result = 0;
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < a.columns; ++j) {
      const double size = magnitude(a(i, j));
      if (size <= result) continue;
      if (std::isnan(size)) return size;
      result = size;
    }
  }
  return result;
}

template <class T>
void Blas<T>::add_product(double alpha, const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c) {
  if (c.rows == 0 || c.columns == 0 || a.columns == 0) return;
  if (!is_row_major(c) && is_row_major(c.transposed())) {
    return add_product(alpha, b.transposed(), a.transposed(), c.transposed());
  }
  if (is_row_major(c) && std::min({c.rows, c.columns, a.columns}) >= kShortestGemmSide &&
      int64_t{c.rows} * c.columns * a.columns >= kSmallestGemm) {
    return gemm(alpha, a, b, c);
  }
  int done = 0;
  if constexpr (!kIsComplex<T>) {
    if (is_row_major(c) && is_row_major(b)) {
      done = c.columns & -kLanes<T>;
      add_weighted_rows(static_cast<T>(alpha), a, b, c, done);
    }
  }
  if (done < c.columns) add_dot_products(alpha, a, b.from(0, done), c.from(0, done));
}

template <class T>
void Blas<T>::solve_triangular(const Matrix<T>& a, bool is_upper, bool is_unit, const Matrix<T>& b) {
  const int size = a.rows;
  // Subtracts from `count` rows of `b` the part of the `solved` rows that come before them in the order of solving.
  const auto eliminate = [&](int first, int count, int solved) {
    const int start = is_upper ? first + count : first - solved;
    add_product(-1, a.block(first, start, count, solved), b.block(start, 0, solved, b.columns),
                b.block(first, 0, count, b.columns));
  };
  if (size <= kLargestSubstitution) {
    for (int solved = 0; solved < size; ++solved) {
      const int i = is_upper ? size - 1 - solved : solved;
      if (solved > 0) eliminate(i, 1, solved);
      if (!is_unit) divide(b.row(i), a.value(i, i));
    }
    return;
  }
  const auto solve_part = [&](int first, int count) {
    solve_triangular(a.block(first, first, count, count), is_upper, is_unit, b.block(first, 0, count, b.columns));
  };
  const int half = split_point(size);
  const int rest = size - half;
  solve_part(is_upper ? rest : 0, half);
  eliminate(is_upper ? 0 : half, rest, half);
  solve_part(is_upper ? 0 : half, rest);
}

template struct Blas<float>;
template struct Blas<double>;
template struct Blas<Complex>;

template <class T>
void rotate(const Matrix<T>& x, const Matrix<T>& y, double cosine, double sine) {
  // The factors are real, so a vector may hold two real elements or one complex one.
  constexpr int kStep = sizeof(Vector<double>) / sizeof(T);
  const Tag<double> d;
  const int count = x.columns;
  int j = 0;
  if (x.column_stride == 1 && y.column_stride == 1) {
    auto* xs = reinterpret_cast<double*>(x.data);
    auto* ys = reinterpret_cast<double*>(y.data);
    for (; j + kStep <= count; j += kStep, xs += kLanes<double>, ys += kLanes<double>) {
      const Vector<double> first = load(xs);
      const Vector<double> second = load(ys);
      store<double>(multiply_add(splat(d, cosine), first, splat(d, sine) * second), xs);
      store<double>(multiply_add(splat(d, cosine), second, splat(d, -sine) * first), ys);
    }
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (; j < count; ++j) {
    const T first = x(0, j);
    x(0, j) = cosine * first + sine * y(0, j);
    y(0, j) = cosine * y(0, j) - sine * first;
  }
}

template void rotate(const Matrix<double>&, const Matrix<double>&, double, double);
template void rotate(const Matrix<Complex>&, const Matrix<Complex>&, double, double);

void reflect_three_rows(const Matrix<double>& a, double second, double third, double tau) {
  for (int j = 0; j < a.columns; ++j) {
    const double projection = tau * (a(0, j) + second * a(1, j) + third * a(2, j));
    a(0, j) -= projection;
    a(1, j) -= projection * second;
    a(2, j) -= projection * third;
  }
}

}  // namespace tw::cpu
