#pragma once

#include <array>
#include <cstddef>

#include "backend/cpu/gemm/tile_epilogue.h"

namespace tw::cpu {

/// A tile of 5 rows by 2 vectors takes 10 accumulators, 2 operands from B, a broadcast from A and, without a fused
/// multiply-add, a product: 14 of the 15 registers that V8 allocates on x86. A sixth row spills.
inline constexpr int kTileRows = 5;
template <class T>
inline constexpr int kTileColumns = 2 * kLanes<T>;

inline constexpr int kMaxDepth = 512;
/// The distance between packed rows of A. As a constant it costs the kernel no register, and the extra vector lets a
/// copy overshoot and keeps rows out of each other's cache sets.
inline constexpr int kRowPitch = kMaxDepth + 4;

/// Multiplies `kRows` packed rows of A by panels of [depth, kTileColumns], into `width` columns of `c`, or if
/// there is one, the outlet. Depth is at least 1.
/// The inner loop is left rolled: unrolled, V8 hoists its loads and runs out of registers.
template <class T, int kRows>
void multiply_rows(const T* rows, const T* b, int depth, T* c, int width, bool accumulate, const Outlet<T>* outlet) {
  const Tag<T> d;
  for (int column = 0; column < width; column += kTileColumns<T>, c += kTileColumns<T>) {
    Vector<T> left[kRows];
    Vector<T> right[kRows];
    for (int row = 0; row < kRows; ++row) {
      left[row] = accumulate ? load(c + row * width) : zero(d);
      right[row] = accumulate ? load(c + row * width + kLanes<T>) : zero(d);
    }
    const T* a = rows;
    const T* const end = a + depth;
#pragma clang loop unroll(disable)
    do {
      const auto b_left = load(b);
      const auto b_right = load(b + kLanes<T>);
      for (int row = 0; row < kRows; ++row) {
        const auto factor = splat(d, a[row * kRowPitch]);
        left[row] = multiply_add(factor, b_left, left[row]);
        right[row] = multiply_add(factor, b_right, right[row]);
      }
      b += kTileColumns<T>;
    } while (++a != end);
    if (outlet != nullptr) {
      outlet->write(left, right, column);
      continue;
    }
    for (int row = 0; row < kRows; ++row) {
      store<T>(left[row], c + row * width);
      store<T>(right[row], c + row * width + kLanes<T>);
    }
  }
}

/// The kernels for 1 to `kTileRows` rows. V8 optimises a function only between calls, and behind a pointer no tool can
/// inline one into its caller's long loop.
template <class T>
inline constexpr std::array kMultiplyRows{multiply_rows<T, 1>, multiply_rows<T, 2>, multiply_rows<T, 3>,
                                          multiply_rows<T, 4>, multiply_rows<T, kTileRows>};

}  // namespace tw::cpu
