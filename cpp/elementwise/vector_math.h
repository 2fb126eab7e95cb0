// The CPU's helpers for definitions.inc, each right for every input, NaN and infinities included.
// float32 is vectorised. float64 is there for accuracy, so its transcendental functions are the C library's.
#pragma once

#include <array>
#include <cmath>
#include <limits>

#include "elementwise/simd.h"

// After Highway itself.
#include <hwy/contrib/math/math-inl.h>

namespace tw {

template <class D>
concept FloatingTag = std::is_floating_point_v<hn::TFromD<D>>;
using F32 = Tag<float>;
using F64 = Tag<double>;
using Floats = Vector<float>;
using Doubles = Vector<double>;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

/// Applies a scalar function to each lane.
template <class D, class Function>
hn::Vec<D> each_lane(D /*d*/, Function function, hn::Vec<D> a, hn::Vec<D> b) {
  using T = hn::TFromD<D>;
  std::array<T, kLanes<T>> x;
  std::array<T, kLanes<T>> y;
  store(a, x.data());
  store(b, y.data());
  for (int lane = 0; lane < kLanes<T>; ++lane) x[lane] = static_cast<T>(function(x[lane], y[lane]));
  return load(x.data());
}

template <class D>
hn::Vec<D> in_double(D d, double (*function)(double), hn::Vec<D> a) {
  return each_lane(d, [function](double x, double /*unused*/) { return function(x); }, a, a);
}

/// c0 + x (c1 + x (c2 + ...)).
template <class... Rest>
HWY_INLINE Floats polynomial(Floats x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(F32(), first);
  } else {
    return multiply_add(polynomial(x, rest...), x, splat(F32(), first));
  }
}

template <class D>
HWY_INLINE hn::Vec<D> truth(D d, hn::Mask<D> mask) {
  return hn::IfThenElseZero(mask, splat(d, 1));
}

template <class D>
HWY_INLINE hn::Vec<D> negate(D d, hn::Vec<D> a) {
  if constexpr (FloatingTag<D>) return hn::Neg(a);
  return zero(d) - a;
}

template <class D>
HWY_INLINE hn::Vec<D> absolute(D /*d*/, hn::Vec<D> a) {
  if constexpr (std::is_signed_v<hn::TFromD<D>>) return hn::Abs(a);
  return a;
}

// Highway's `Max` and `Min` may drop a NaN.
template <class D>
HWY_INLINE hn::Vec<D> larger(D /*d*/, hn::Vec<D> a, hn::Vec<D> b) {
  if constexpr (FloatingTag<D>) return select(hn::Or(a > b, a != a), a, b);
  return hn::Max(a, b);
}

template <class D>
HWY_INLINE hn::Vec<D> smaller(D /*d*/, hn::Vec<D> a, hn::Vec<D> b) {
  if constexpr (FloatingTag<D>) return select(hn::Or(a < b, a != a), a, b);
  return hn::Min(a, b);
}

/// e^a as 2^n e^r, with |r| at most ln(2) / 2.
HWY_INLINE Floats exponential(F32 d, Floats a) {
  const hn::RebindToSigned<F32> integers;
  const Floats x = select(a < splat(d, -104), splat(d, -104), select(a > splat(d, 89), splat(d, 89), a));
  // Adding 1.5 × 2^23 rounds to an integer and leaves it in the low bits, where wasm's own conversion is slow.
  const Floats magic = splat(d, 0x1.8p23F);
  const Floats shifted = multiply_add(x, splat(d, 1.44269504F), magic);
  const Floats n = shifted - magic;
  const Floats r = multiply_add(n, splat(d, 2.12194440e-4F), multiply_add(n, splat(d, -0.693359375F), x));
  const Floats series = polynomial(r, 1, 1, 1.F / 2, 1.F / 6, 1.F / 24, 1.F / 120, 1.F / 720, 1.F / 5040);
  // 2^n in two factors, so that neither overflows before the result does.
  const auto exponent = hn::BitCast(integers, shifted) - hn::BitCast(integers, magic);
  const auto half = hn::ShiftRight<1>(exponent);
  const auto two_to = [&](auto e) { return hn::BitCast(d, hn::ShiftLeft<23>(e + splat(integers, 127))); };
  return series * two_to(half) * two_to(exponent - half);
}
inline Doubles exponential(F64 d, Doubles a) { return in_double(d, std::exp, a); }

HWY_INLINE Floats logarithm(F32 d, Floats a) {
  const Floats special = select(a == zero(d), splat(d, -kInfinity), select(a < zero(d), splat(d, kNan), a));
  return select(hn::And(a > zero(d), a < splat(d, kInfinity)), hn::Log(d, a), special);
}
inline Doubles logarithm(F64 d, Doubles a) { return in_double(d, std::log, a); }

/// Highway's trigonometry loses accuracy on large angles, so those lanes of `fast` are redone by `exact`.
HWY_INLINE Floats for_any_angle(F32 d, Floats a, Floats fast, double (*exact)(double)) {
  const auto modest = hn::Abs(a) < splat(d, 1000);
  return hn::AllTrue(d, modest) ? fast : select(modest, fast, in_double(d, exact, a));
}

HWY_INLINE Floats sine(F32 d, Floats a) { return for_any_angle(d, a, hn::Sin(d, a), std::sin); }
inline Doubles sine(F64 d, Doubles a) { return in_double(d, std::sin, a); }

HWY_INLINE Floats cosine(F32 d, Floats a) { return for_any_angle(d, a, hn::Cos(d, a), std::cos); }
inline Doubles cosine(F64 d, Doubles a) { return in_double(d, std::cos, a); }

HWY_INLINE Floats hyperbolic_tangent(F32 d, Floats a) {
  const Floats one = splat(d, 1);
  const Floats decay = exponential(d, hn::Abs(a) * splat(d, -2));
  // Near zero 1 - decay cancels, so the Taylor series takes over.
  const Floats series = a * polynomial(a * a, 1, -1.F / 3, 2.F / 15, -17.F / 315, 62.F / 2835);
  return select(hn::Abs(a) < splat(d, 0.25F), series, hn::CopySignToAbs((one - decay) / (one + decay), a));
}
inline Doubles hyperbolic_tangent(F64 d, Doubles a) { return in_double(d, std::tanh, a); }

template <class D>
HWY_INLINE hn::Vec<D> logistic(D d, hn::Vec<D> a) {
  return splat(d, 1) / (splat(d, 1) + exponential(d, hn::Neg(a)));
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
hn::Vec<D> power(D d, hn::Vec<D> a, hn::Vec<D> b) {
  using T = hn::TFromD<D>;
  if constexpr (FloatingTag<D>) {
    return each_lane(d, [](T x, T y) { return std::pow(x, y); }, a, b);
  } else {
    return each_lane(d, integer_power<T>, a, b);
  }
}

}  // namespace tw
