#pragma once

#include "backend/cpu/simd/vectors.h"

namespace tw::cpu {

/// An `Epilogue` for one block of the output, as plain pointers. Kernels apply it to a tile of sums in registers, so
/// that the output's cache misses overlap with their arithmetic. The only activation that it can apply is a clamp.
template <class T>
struct TileEpilogue {
  T alpha;
  T beta;
  // One value for each column of the block, or null.
  const T* bias;
  const T* offset;
  const T* scale;
  const T* shift;
  const T* addend;  ///< May be null.
  ptrdiff_t addend_pitch;
  bool clamps;
  T low;
  T high;
  T* out;
  ptrdiff_t out_pitch;

  /// Moves down the block.
  void skip(int rows) {
    out += rows * out_pitch;
    if (addend != nullptr) addend += rows * addend_pitch;
  }

  /// The epilogue's arithmetic, on a tile whose top left corner is at `column` of the current row.
  template <int kRows, int kVectors>
  HWY_INLINE void apply(Vector<T> (&tile)[kRows][kVectors], int column) const {
    using V = Vector<T>;
    const Tag<T> d;
    const auto update = [&](const auto& step) __attribute__((always_inline)) {
      for (int v = 0; v < kVectors; ++v) {
        for (int row = 0; row < kRows; ++row) tile[row][v] = step(tile[row][v], row, column + v * kLanes<T>);
      }
    };
    if (alpha != 1) update([&](V sum, int /*row*/, int /*at*/) { return sum * splat(d, alpha); });
    if (bias != nullptr) update([&](V sum, int /*row*/, int at) { return sum + load(bias + at); });
    if (offset != nullptr) update([&](V sum, int /*row*/, int at) { return sum + load(offset + at); });
    if (scale != nullptr) update([&](V sum, int /*row*/, int at) { return sum * load(scale + at); });
    if (shift != nullptr) update([&](V sum, int /*row*/, int at) { return sum + load(shift + at); });
    if (addend != nullptr) {
      update([&](V sum, int row, int at) {
        return multiply_add(load(addend + row * addend_pitch + at), splat(d, beta), sum);
      });
    }
    if (clamps) update([&](V sum, int /*row*/, int /*at*/) { return clip(sum, splat(d, low), splat(d, high)); });
  }

  /// Applies the epilogue to a tile of two vectors a row, and stores it.
  template <int kRows>
  HWY_INLINE void write(Vector<T> (&left)[kRows], Vector<T> (&right)[kRows], int column) const {
    Vector<T> tile[kRows][2];
    for (int row = 0; row < kRows; ++row) {
      tile[row][0] = left[row];
      tile[row][1] = right[row];
    }
    apply(tile, column);
    const ptrdiff_t pitch = out_pitch;
    T* to = out + column;
    for (int row = 0; row < kRows; ++row, to += pitch) {
      store<T>(tile[row][0], to);
      store<T>(tile[row][1], to + kLanes<T>);
    }
  }
};

}  // namespace tw::cpu
