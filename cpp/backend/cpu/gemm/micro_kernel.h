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
/// The distance between packed rows of A. Being a constant, it needs no register in the kernel. The extra vector lets a
/// copy overshoot, and stops the rows from mapping to the same cache sets.
inline constexpr int kRowPitch = kMaxDepth + 4;

/// Multiplies `kRows` packed rows of A by panels of B, each [depth, kTileColumns], for `width` columns. The sums go
/// through `tile_epilogue` if there is one, and otherwise to `c`. Depth is at least 1.
/// The inner loop is not unrolled: V8 would hoist its loads and run out of registers.
template <class T, int kRows>
void micro_kernel(const T* rows, const T* b, int depth, T* c, int width, bool accumulate,
                  const TileEpilogue<T>* tile_epilogue) {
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
    if (tile_epilogue != nullptr) {
      tile_epilogue->write(left, right, column);
      continue;
    }
    for (int row = 0; row < kRows; ++row) {
      store<T>(left[row], c + row * width);
      store<T>(right[row], c + row * width + kLanes<T>);
    }
  }
}

/// The kernels for 1 to `kTileRows` rows. V8 switches to a function's optimised code only at its next call, so a kernel
/// must stay a real call. Calling it through this table stops Clang and Binaryen from inlining it.
template <class T>
inline constexpr std::array kMicroKernels{micro_kernel<T, 1>, micro_kernel<T, 2>, micro_kernel<T, 3>,
                                          micro_kernel<T, 4>, micro_kernel<T, kTileRows>};

}  // namespace tw::cpu
