#pragma once

#include <cstddef>

#include "backend/cpu/simd/vectors.h"

namespace tw::cpu {

/// The steps of an epilogue that vary only by column: clip(sum * scale + bias, low, high).
template <class T>
struct Steps {
  const T* scale;
  const T* bias;
  T low;
  T high;
};

/// Lets a kernel finish its sums in registers, so that the output's cache misses overlap with its arithmetic.
template <class T>
struct Outlet {
  Steps<T> steps;
  const T* addend;  ///< May be null.
  ptrdiff_t addend_pitch;
  T* out;
  ptrdiff_t out_pitch;

  void skip(int rows) {
    out += rows * out_pitch;
    if (addend != nullptr) addend += rows * addend_pitch;
  }

  /// Finishes and stores a tile of two vectors a row.
  template <int kRows>
  HWY_INLINE void write(Vector<T> (&left)[kRows], Vector<T> (&right)[kRows], int column) const {
    constexpr int kHalf = kLanes<T>;
    const auto affine = [&](Vector<T>(&sums)[kRows], int at) {
      const auto factor = load(steps.scale + at);
      const auto offset = load(steps.bias + at);
      for (auto& sum : sums) sum = multiply_add(sum, factor, offset);
    };
    affine(left, column);
    affine(right, column + kHalf);
    if (addend != nullptr) {
      const T* from = addend + column;
      for (int row = 0; row < kRows; ++row, from += addend_pitch) {
        left[row] = left[row] + load(from);
        right[row] = right[row] + load(from + kHalf);
      }
    }
    const auto lows = splat(Tag<T>(), steps.low);
    const auto highs = splat(Tag<T>(), steps.high);
    const ptrdiff_t pitch = out_pitch;
    T* to = out + column;
    for (int row = 0; row < kRows; ++row, to += pitch) {
      store<T>(clip(left[row], lows, highs), to);
      store<T>(clip(right[row], lows, highs), to + kHalf);
    }
  }
};

}  // namespace tw::cpu
