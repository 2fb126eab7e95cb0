// The modified Bessel functions of the first kind and of orders 0 and 1, for definitions.inc. A scaled one is
// multiplied by e^-|x|. test/oracle/fit_polynomials.py makes the float32 polynomials.
#pragma once

#include "backend/cpu/simd/special_functions.h"

namespace tw {

enum class Scaling : uint8_t { None, Exponential };

template <int kOrder, Scaling kScaling>
HWY_INLINE Floats tw_bessel(F32 d, Floats a) {
  constexpr bool kIsScaled = kScaling == Scaling::Exponential;
  // An unscaled result has overflowed by 100.
  const Floats x = kIsScaled ? hn::Abs(a) : at_most(hn::Abs(a), splat(d, 100));
  const Floats t = x * x * splat(d, 1.F / 64);
  Floats value = kOrder == 0 ? polynomial(t, 1, 16.000002F, 63.999847F, 113.78129F, 113.74228F, 73.00551F, 31.799833F,
                                          11.555734F, 1.6538477F, 1.0257734F)
                             : x * polynomial(t, 0.5F, 3.9999945F, 10.66694F, 14.217958F, 11.407901F, 5.9566555F,
                                              2.5407717F, 0.401019F, 0.29289922F);
  if constexpr (kIsScaled) value = value * tw_exp(d, hn::Neg(x));
  if (const hn::Mask<F32> is_far = x > splat(d, 8); !hn::AllFalse(d, is_far)) {
    const Floats r = splat(d, 1) / x;
    const Floats fit = kOrder == 0
                           ? polynomial(r, 0.3989423F, 0.04986072F, 0.0284899F, 0.020455774F, 0.10784295F)
                           : polynomial(r, 0.39894226F, -0.14959441F, -0.047287297F, -0.030360997F, -0.13313633F);
    // e^x in two factors, so that it does not overflow before the result does.
    const Floats root = kIsScaled ? splat(d, 1) : tw_exp(d, x * splat(d, 0.5F));
    value = select(is_far, fit / hn::Sqrt(x) * root * root, value);
  }
  return kOrder == 0 ? value : hn::CopySignToAbs(value, a);
}

/// The power series, or from 20 the asymptotic one, whose smallest term is then below 1e-17.
HWY_NOINLINE inline double bessel(int order, Scaling scaling, double a) {
  const bool is_scaled = scaling == Scaling::Exponential;
  const double x = is_scaled ? std::abs(a) : std::min(std::abs(a), 800.0);
  const bool is_near = x < 20;
  double sum = 1;
  double term = 1;
  for (int k = 1; std::abs(term) > 1e-16 * sum; ++k) {
    term *= is_near ? x * x / (4 * k * (k + order)) : ((k - 0.5) * (k - 0.5) - order) / (2 * k) / x;
    sum += term;
  }
  if (is_near) return sum * (is_scaled ? std::exp(-x) : 1) * (order == 0 ? 1 : a / 2);
  const double root = is_scaled ? 1 : std::exp(x / 2);
  const double value = sum * (std::numbers::inv_sqrtpi / std::numbers::sqrt2) / std::sqrt(x) * root * root;
  return order == 0 ? value : std::copysign(value, a);
}

template <int kOrder, Scaling kScaling>
Doubles tw_bessel(F64 d, Doubles a) {
  return libm_lanes(d, [](double x) { return bessel(kOrder, kScaling, x); }, a);
}

// clang-format off
template <class D> HWY_INLINE hn::Vec<D> tw_i0(D d, hn::Vec<D> a)  { return tw_bessel<0, Scaling::None>(d, a); }
template <class D> HWY_INLINE hn::Vec<D> tw_i1(D d, hn::Vec<D> a)  { return tw_bessel<1, Scaling::None>(d, a); }
template <class D> HWY_INLINE hn::Vec<D> tw_i0e(D d, hn::Vec<D> a) { return tw_bessel<0, Scaling::Exponential>(d, a); }
template <class D> HWY_INLINE hn::Vec<D> tw_i1e(D d, hn::Vec<D> a) { return tw_bessel<1, Scaling::Exponential>(d, a); }
// clang-format on

}  // namespace tw
