#pragma once

#include <cstddef>

#include "backend/cpu/simd/widening_load.h"

namespace tw::cpu {

/// Transposes a square of `kLanes<T>` elements a side. Its rows start at `row(i)`, and its columns go `stride` apart.
template <class T, class Row>
HWY_INLINE void transpose_square(const Row& row, T* to, ptrdiff_t stride) {
  const Tag<T> d;
  if constexpr (kLanes<T> == 2) {
    const auto first = load_as<T>(row(0));
    const auto second = load_as<T>(row(1));
    store(hn::InterleaveLower(d, first, second), to);
    store(hn::InterleaveUpper(d, first, second), to + stride);
  } else {
    const auto r0 = load_as<T>(row(0));
    const auto r1 = load_as<T>(row(1));
    const auto r2 = load_as<T>(row(2));
    const auto r3 = load_as<T>(row(3));
    const auto even_low = hn::InterleaveLower(d, r0, r2);
    const auto odd_low = hn::InterleaveLower(d, r1, r3);
    const auto even_high = hn::InterleaveUpper(d, r0, r2);
    const auto odd_high = hn::InterleaveUpper(d, r1, r3);
    store(hn::InterleaveLower(d, even_low, odd_low), to);
    store(hn::InterleaveUpper(d, even_low, odd_low), to + stride);
    store(hn::InterleaveLower(d, even_high, odd_high), to + 2 * stride);
    store(hn::InterleaveUpper(d, even_high, odd_high), to + 3 * stride);
  }
}

/// Copies [rows, columns] elements from column-major to row-major order.
template <class T>
void transpose_plane(const T* from, ptrdiff_t from_stride, T* to, ptrdiff_t to_stride, int rows, int columns) {
  constexpr int kSide = kLanes<T>;
  const int square_rows = rows & -kSide;
  const int square_columns = columns & -kSide;
  for (int column = 0; column < square_columns; column += kSide) {
    for (int row = 0; row < square_rows; row += kSide) {
      const auto source = [&](int i) { return from + (column + i) * from_stride + row; };
      transpose_square(source, to + row * to_stride + column, to_stride);
    }
  }
  for (int row = 0; row < rows; ++row) {
    for (int column = row < square_rows ? square_columns : 0; column < columns; ++column) {
      to[row * to_stride + column] = from[column * from_stride + row];
    }
  }
}

}  // namespace tw::cpu
