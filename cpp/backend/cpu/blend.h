#pragma once

#include "backend/cpu/simd/vector_math.h"
#include "core/commands.h"

namespace tw::cpu {

/// Whether rows of this width are worth blending one by one.
template <class T>
bool is_long(int width) {
  return width >= 16 && width % kLanes<T> == 0;
}

/// Runs `step(rows, at)` for each vector, four to an iteration so that most addresses are constant offsets.
template <class T, size_t kCount, class Step>
HWY_INLINE void sweep(std::array<const T*, kCount> rows, T* out, int width, const Step& step) {
  constexpr int kStride = 4 * kLanes<T>;
  for (; width >= kStride; width -= kStride, out += kStride) {
    for (int i = 0; i < kStride; i += kLanes<T>) store<T>(step(rows, i), out + i);
    for (const T*& row : rows) row += kStride;
  }
#pragma clang loop unroll(disable)
  for (int i = 0; i < width; i += kLanes<T>) store<T>(step(rows, i), out + i);
}

/// Puts the NaNs of a row into a maximum that may have dropped them.
template <class T>
HWY_NOINLINE void restore_nans(const T* row, T* out, int width) {
  for (int i = 0; i < width; i += kLanes<T>) store<T>(tw_maximum(Tag<T>(), load(out + i), load(row + i)), out + i);
}

/// The weighted sum or the maximum of rows that are whole vectors long. `out` may be the first of them.
template <Resample::Mode kMode, class T, size_t kCount>
HWY_INLINE void blend(const std::array<const T*, kCount>& rows, const std::array<Vector<T>, kCount>& weights, T* out,
                      int width) {
  const Tag<T> d;
  if constexpr (kMode == Resample::Mode::WeightedSum) {
    sweep(rows, out, width, [&](const auto& from, int i) {
      auto sum = load(from[0] + i) * weights[0];
      for (size_t k = 1; k < kCount; ++k) sum = multiply_add(load(from[k] + i), weights[k], sum);
      return sum;
    });
  } else {
    // The one-instruction maximum may drop a NaN, and one that keeps it costs far more. So a cheap sum of products of
    // the same values detects whether there may have been a NaN, and only then are the rows read again.
    auto probe = zero(d);
    [[maybe_unused]] volatile decltype(probe.raw) anchor;
    sweep(rows, out, width, [&](const auto& from, int i) {
      auto largest = load(from[0] + i);
      auto sum = zero(d);
      for (size_t k = 1; k < kCount; k += 2) {
        const auto a = load(from[k] + i);
        const auto b = k + 1 < kCount ? load(from[k + 1] + i) : a;
        largest = at_least(largest, at_least(a, b));
        sum = k > 1 ? multiply_add(a, b, sum) : a * b;
      }
      if constexpr (std::is_floating_point_v<T>) {
        probe = probe + sum;
        anchor = probe.raw;  // Without this store, V8 delays the products and spills their operands.
      }
      return largest;
    });
    if (hn::AllTrue(d, probe == probe)) return;
    for (size_t k = 1; k < kCount; ++k) restore_nans(rows[k], out, width);
  }
}

}  // namespace tw::cpu
