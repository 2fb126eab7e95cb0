// The CPU's helpers for definitions.inc, each right for every input, NaN and infinities included.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "backend/cpu/simd/vectors.h"

namespace tw {

template <class D>
concept FloatingTag = std::is_floating_point_v<hn::TFromD<D>>;
using F32 = Tag<float>;
using F64 = Tag<double>;
using Floats = Vector<float>;
using Doubles = Vector<double>;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

/// Two elements, as float64.
HWY_INLINE Doubles load_widened(const double* from) { return load(from); }
HWY_INLINE Doubles load_widened(const float* from) { return hn::PromoteTo(F64(), hn::LoadU(hn::Half<F32>(), from)); }

/// Applies a scalar function to each lane.
template <class D, class Function>
hn::Vec<D> map_lanes(D /*d*/, Function function, hn::Vec<D> a, hn::Vec<D> b) {
  using T = hn::TFromD<D>;
  std::array<T, kLanes<T>> x;
  std::array<T, kLanes<T>> y;
  store(a, x.data());
  store(b, y.data());
  for (int lane = 0; lane < kLanes<T>; ++lane) x[lane] = static_cast<T>(function(x[lane], y[lane]));
  return load(x.data());
}

/// Applies a float64 function of the C library to each lane.
template <class D>
hn::Vec<D> libm_lanes(D d, double (*function)(double), hn::Vec<D> a) {
  return map_lanes(d, [function](double x, double /*unused*/) { return function(x); }, a, a);
}

/// c0 + x (c1 + x (c2 + ...)).
template <class V, class... Rest>
HWY_INLINE V polynomial(V x, hn::TFromV<V> first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(hn::DFromV<V>(), first);
  } else {
    return multiply_add(polynomial(x, rest...), x, splat(hn::DFromV<V>(), first));
  }
}

/// 1 where `mask` is true, and 0 elsewhere.
template <class D>
HWY_INLINE hn::Vec<D> from_mask(D d, hn::Mask<D> mask) {
  return hn::IfThenElseZero(mask, splat(d, 1));
}

template <class D>
HWY_INLINE hn::Vec<D> tw_neg(D d, hn::Vec<D> a) {
  if constexpr (FloatingTag<D>) return hn::Neg(a);
  return zero(d) - a;
}

template <class D>
HWY_INLINE hn::Vec<D> tw_abs(D /*d*/, hn::Vec<D> a) {
  if constexpr (std::is_signed_v<hn::TFromD<D>>) return hn::Abs(a);
  return a;
}

template <class D>
HWY_INLINE hn::Mask<D> tw_signbit(D d, hn::Vec<D> a) {
  if constexpr (FloatingTag<D>) return hn::CopySign(splat(d, 1), a) < zero(d);
  return a < zero(d);
}

// Highway's `Max` and `Min` may drop a NaN. These keep one in `b` by or-ing in a mask, since all ones is a NaN.
template <class D>
HWY_INLINE hn::Vec<D> tw_maximum(D d, hn::Vec<D> a, hn::Vec<D> b) {
  if constexpr (FloatingTag<D>) return hn::Or(at_least(a, b), hn::VecFromMask(d, b != b));
  return hn::Max(a, b);
}

template <class D>
HWY_INLINE hn::Vec<D> tw_minimum(D d, hn::Vec<D> a, hn::Vec<D> b) {
  if constexpr (FloatingTag<D>) return hn::Or(at_most(a, b), hn::VecFromMask(d, b != b));
  return hn::Min(a, b);
}

/// By squaring, wrapping on overflow. A negative exponent truncates towards zero.
template <class T>
T integer_power(T base, T exponent) {
  if constexpr (std::is_signed_v<T>) {
    if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 == 0 ? 1 : base) : 0;
  }
  std::make_unsigned_t<T> result = 1;
  for (auto square = static_cast<decltype(result)>(base); exponent != 0; exponent /= 2, square *= square) {
    if (exponent % 2 != 0) result *= square;
  }
  return static_cast<T>(result);
}

template <class D>
HWY_INLINE hn::Vec<D> tw_floor(D /*d*/, hn::Vec<D> a) {
  if constexpr (FloatingTag<D>) return hn::Floor(a);
  return a;
}

template <class D>
HWY_INLINE hn::Vec<D> tw_ceil(D /*d*/, hn::Vec<D> a) {
  if constexpr (FloatingTag<D>) return hn::Ceil(a);
  return a;
}

template <class D>
HWY_INLINE hn::Vec<D> tw_trunc(D /*d*/, hn::Vec<D> a) {
  if constexpr (FloatingTag<D>) return hn::Trunc(a);
  return a;
}

/// Halves go to the even neighbour.
template <class D>
HWY_INLINE hn::Vec<D> tw_round(D /*d*/, hn::Vec<D> a) {
  if constexpr (FloatingTag<D>) return hn::Round(a);
  return a;
}

}  // namespace tw
