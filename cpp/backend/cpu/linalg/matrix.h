// The matrices that the decompositions work on. Eigen's unit includes this, so it needs no other header of ours.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

namespace tw::cpu {

/// There are kernels for float, double and this. Matrices of complex64 are widened to it.
using Complex = std::complex<double>;

template <class T>
inline constexpr bool kIsComplex = std::is_same_v<T, Complex>;

template <class T>
T conjugate(T value) {
  if constexpr (kIsComplex<T>) return std::conj(value);
  return value;
}

/// |real| + |imaginary|, which serves to compare sizes, and needs no square root.
template <class T>
auto magnitude(T value) {
  if constexpr (kIsComplex<T>) {
    return std::abs(value.real()) + std::abs(value.imag());
  } else {
    return std::abs(value);
  }
}

/// A strided matrix in memory that something else owns.
template <class T>
struct Matrix {
  T* data = nullptr;
  int rows = 0;
  int columns = 0;
  ptrdiff_t row_stride = 0;
  ptrdiff_t column_stride = 1;
  /// Whether it stands for the conjugates of its elements. Only a matrix that is read may.
  bool is_conjugated = false;

  explicit operator bool() const { return data != nullptr; }
  T& operator()(int row, int column) const { return data[row * row_stride + column * column_stride]; }
  T value(int row, int column) const { return is_conjugated ? conjugate((*this)(row, column)) : (*this)(row, column); }

  Matrix block(int row, int column, int height, int width) const {
    return {data + row * row_stride + column * column_stride, height, width, row_stride, column_stride, is_conjugated};
  }
  /// Everything from this element down and to the right.
  Matrix from(int row, int column) const { return block(row, column, rows - row, columns - column); }
  Matrix row(int index) const { return block(index, 0, 1, columns); }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride, is_conjugated}; }
  Matrix adjoint() const { return {data, columns, rows, column_stride, row_stride, !is_conjugated}; }
};

/// A row-major matrix of zeros that owns its memory.
template <class T>
class TemporaryMatrix : public Matrix<T> {
 public:
  [[gnu::noinline]] TemporaryMatrix(int rows, int columns)
      : Matrix<T>{nullptr, rows, columns, columns}, elements_(static_cast<size_t>(rows) * columns + kSlack) {
    this->data = elements_.data();
  }
  TemporaryMatrix(const TemporaryMatrix&) = delete;
  TemporaryMatrix& operator=(const TemporaryMatrix&) = delete;

 private:
  /// The GEMM reads whole vectors.
  static constexpr size_t kSlack = 32 / sizeof(T);

  std::vector<T> elements_;
};

}  // namespace tw::cpu
