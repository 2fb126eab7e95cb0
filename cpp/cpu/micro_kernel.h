#pragma once

#include <cstddef>

#include "elementwise/simd.h"

namespace tw::cpu {

/// A tile of 5 rows by 2 vectors takes 10 accumulators, 2 operands from B, a broadcast from A and, without a fused
/// multiply-add, a product: 14 of the 15 registers that V8 allocates on x86. A sixth row spills.
inline constexpr int kTileRows = 5;
template <class T>
inline constexpr int kTileColumns = 2 * kLanes<T>;

/// Multiplies packed panels, `a` of [depth, kTileRows] and `b` of [depth, kTileColumns], into the tile at `c`.
/// Depth is at least 1. The loop is left rolled: unrolled, V8 hoists its loads and runs out of registers.
template <class T>
void multiply_tile(const T* a, const T* b, int depth, T* c, ptrdiff_t c_stride, bool accumulate) {
  const Tag<T> d;
  Vector<T> left[kTileRows];
  Vector<T> right[kTileRows];
  for (int row = 0; row < kTileRows; ++row) {
    left[row] = accumulate ? load(c + row * c_stride) : zero(d);
    right[row] = accumulate ? load(c + row * c_stride + kLanes<T>) : zero(d);
  }
  const T* const end = b + static_cast<ptrdiff_t>(depth) * kTileColumns<T>;
#pragma clang loop unroll(disable)
  do {
    const auto b_left = load(b);
    const auto b_right = load(b + kLanes<T>);
    for (int row = 0; row < kTileRows; ++row) {
      const auto factor = splat(d, a[row]);
      left[row] = multiply_add(factor, b_left, left[row]);
      right[row] = multiply_add(factor, b_right, right[row]);
    }
    a += kTileRows;
    b += kTileColumns<T>;
  } while (b != end);
  for (int row = 0; row < kTileRows; ++row) {
    store<T>(left[row], c + row * c_stride);
    store<T>(right[row], c + row * c_stride + kLanes<T>);
  }
}

}  // namespace tw::cpu
