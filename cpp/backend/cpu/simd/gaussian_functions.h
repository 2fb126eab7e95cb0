// The scaled complementary error function and the inverses of the Gaussian integrals, for definitions.inc.
// test/oracle/fit_polynomials.py makes the float32 polynomials.
#pragma once

#include "backend/cpu/simd/special_functions.h"

namespace tw {

inline constexpr double kHalfRootPi = 0.5 / std::numbers::inv_sqrtpi;

HWY_INLINE Floats tw_erfcx(F32 d, Floats a) {
  const Floats x = hn::Abs(a);
  const Floats two = splat(d, 2);
  const hn::Mask<F32> is_near = x < splat(d, 8);
  const Floats t = two / select(is_near, two + x, x);
  const Floats asymptotic = t * polynomial(t * t, 1, -1.F / 8, 3.F / 64, -15.F / 512, 105.F / 4096);
  const Floats value = select(is_near, erfcx_fit(t), asymptotic * splat(d, std::numbers::inv_sqrtpi_v<float> / 2));
  if (hn::AllFalse(d, a < zero(d))) return value;
  // The square of the first 12 bits is exact.
  const Floats bounded = at_most(x, splat(d, 10));
  const Floats high = hn::And(bounded, hn::BitCast(d, splat(Tag<uint32_t>(), 0xfffff000U)));
  const Floats growth = tw_exp(d, high * high) * tw_exp(d, (bounded - high) * (bounded + high));
  return select(a < zero(d), two * growth - value, value);
}

inline double scaled_erfc(double x) {
  if (x < 25) {
    const double bounded = std::max(x, -27.0);
    const double high = static_cast<float>(bounded);
    return std::exp(high * high) * std::exp((bounded - high) * (bounded + high)) * std::erfc(x);
  }
  double series = 1;
  for (int k = 7; k > 0; --k) series = 1 - (k - 0.5) / x / x * series;
  return std::numbers::inv_sqrtpi / x * series;
}
inline Doubles tw_erfcx(F64 d, Doubles a) { return libm_lanes(d, scaled_erfc, a); }

/// erfinv(y) / y, from 1 - y², which the caller can compute without cancellation.
HWY_INLINE Floats erfinv_ratio(Floats one_minus_square) {
  const F32 d;
  const Floats w = hn::Neg(tw_log(d, one_minus_square));
  const Floats centre = polynomial(w - splat(d, 2), 1.3772153F, 0.24976808F, -0.0019685137F, -0.0016922685F,
                                   0.00021633765F, 7.767494e-6F, -5.014042e-6F, 2.3108788e-7F, 8.32929e-8F);
  if (hn::AllTrue(d, w < splat(d, 4))) return centre;
  const Floats root = hn::Sqrt(w);
  const Floats tail = polynomial(root - splat(d, 3), 2.8329768F, 1.0016749F, 0.009445455F, -0.007636146F, 0.005682756F,
                                 -0.0036008018F, 0.0014997195F, -5.7488844e-5F, -0.00032334923F, 0.000121869496F);
  const Floats far_tail = root * polynomial(splat(d, 1) / root, 1.0004257F, -0.03230224F, -1.1369313F, 3.9953668F,
                                            -8.865591F, 13.578768F, -9.842264F);
  return select(w < splat(d, 4), centre, select(w < splat(d, 16), tail, far_tail));
}

HWY_INLINE Floats tw_erfinv(F32 d, Floats a) { return a * erfinv_ratio((splat(d, 1) - a) * (splat(d, 1) + a)); }

HWY_INLINE Floats tw_ndtri(F32 d, Floats a) {
  const Floats one = splat(d, 1);
  return (a + a - one) * splat(d, std::numbers::sqrt2_v<float>) * erfinv_ratio(splat(d, 4) * a * (one - a));
}

/// erfinv(y) by Newton's method, given also 1 - |y|. In the tails it solves for the logarithm of that.
inline double inverse_erf(double y, double complement) {
  if (!(complement > 0)) return complement == 0 ? y * kInfinity : kNan;
  const bool is_tail = complement < 0.5;
  const double target = is_tail ? -std::log(complement) : std::abs(y);
  double x = is_tail ? std::sqrt(target - std::log(std::numbers::pi * target) / 2) : kHalfRootPi * target;
  for (int round = 0; round < 6; ++round) {
    const double scale = is_tail ? scaled_erfc(x) : std::exp(x * x);
    const double step = kHalfRootPi * scale * (is_tail ? target - x * x + std::log(scale) : target - std::erf(x));
    x += step;
    if (std::abs(step) <= 1e-8 * x) break;
  }
  return std::copysign(x, y);
}

inline Doubles tw_erfinv(F64 d, Doubles a) {
  return libm_lanes(d, [](double y) { return inverse_erf(y, 1 - std::abs(y)); }, a);
}

inline Doubles tw_ndtri(F64 d, Doubles a) {
  return libm_lanes(
      d, [](double p) { return std::numbers::sqrt2 * inverse_erf(2 * p - 1, 2 * std::min(p, 1 - p)); }, a);
}

}  // namespace tw
