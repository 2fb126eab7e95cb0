// The logarithm of the gamma function and its derivatives, for definitions.inc.
// test/oracle/fit_polynomials.py makes the float32 polynomials.
#pragma once

#include "backend/cpu/simd/special_functions.h"

namespace tw {

/// `single` for float32, and `wide` for float64.
template <class D>
constexpr int by_precision(int single, int wide) {
  return std::is_same_v<D, F32> ? single : wide;
}

/// The Bernoulli numbers B₂, B₄ and so on, each over `divisor` of its index.
template <class Divisor>
constexpr std::array<double, 8> bernoulli_over(Divisor divisor) {
  std::array numbers{1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730, 7. / 6, -3617. / 510};
  for (int k = 0; k < 8; ++k) numbers[k] /= divisor(2 * k + 2);
  return numbers;
}

/// The first terms of a power series: enough of an asymptotic one for float32 from 3, and for float64 from 10.
template <class D>
HWY_INLINE hn::Vec<D> asymptotic_series(D d, hn::Vec<D> t, const std::array<double, 8>& coefficients) {
  auto sum = zero(d);
  for (int k = by_precision<D>(5, 8) - 1; k >= 0; --k) sum = multiply_add(sum, t, splat(d, coefficients[k]));
  return sum;
}

/// What Stirling's formula leaves out of log(x!).
template <class D>
HWY_INLINE hn::Vec<D> stirling_error(D d, hn::Vec<D> x) {
  static constexpr std::array kSeries = bernoulli_over([](int n) { return n * (n - 1); });
  const auto r = splat(d, 1) / x;
  return r * asymptotic_series(d, r * r, kSeries);
}

/// log(x) - digamma(x), for a large x.
template <class D>
HWY_INLINE hn::Vec<D> digamma_deficit(D d, hn::Vec<D> x) {
  static constexpr std::array kSeries = bernoulli_over([](int n) { return n; });
  const auto r = splat(d, 1) / x;
  return r * multiply_add(r, asymptotic_series(d, r * r, kSeries), splat(d, 0.5));
}

/// sin(πr) / π, for |r| up to a half.
HWY_INLINE Floats sin_pi_over_pi(Floats r) {
  return r * polynomial(r * r, 1, -1.6449333F, 0.81171584F, -0.19044311F, 0.02471536F);
}

/// lgamma(1 + x) for x from 0, accurate near its zeros. Below 3.5, the recurrence moves x to within a half of 1.
HWY_INLINE Floats log_factorial(F32 d, Floats x) {
  const Floats one = splat(d, 1);
  const Floats n = hn::Round(x);
  const Floats t = x - n;
  const Floats near_one = t * polynomial(t, 0.42278433F, 0.32246703F, -0.067351475F, 0.020581366F, -0.0074017686F,
                                         0.0028802208F, -0.0010892103F, 0.0005687252F, -0.0004411509F);
  const Floats factor =
      select(n < splat(d, 2), select(n == one, one, one + x), select(n == splat(d, 3), x * (x - one), x));
  const Floats logarithm = tw_log(d, factor);
  const Floats shifted = near_one + select(n == zero(d), (factor - one - x) - logarithm, logarithm);
  const Floats stirling =
      multiply_add(x + splat(d, 0.5F), logarithm - one, splat(d, 1.41893853F) + stirling_error(d, x));
  return select(n < splat(d, 4), shifted, stirling);
}

inline double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);  // `lgamma` writes the sign to a global, which threads would share.
}

inline Doubles log_factorial(F64 d, Doubles x) {
  // The second term restores what rounding 1 + x loses.
  return libm_lanes(d, [](double y) { return log_gamma(1 + y) + std::numbers::egamma * (1 + y - 1 - y); }, x);
}

template <class D>
HWY_INLINE hn::Mask<D> is_gamma_pole(D d, hn::Vec<D> a) {
  return hn::And(a <= zero(d), hn::Round(a) == a);
}

/// Γ(a) is a! / a, and for a negative a, it is π / (sin(πa) (-a)!).
HWY_INLINE Floats tw_lgamma(F32 d, Floats a) {
  const Floats one = splat(d, 1);
  const Floats value = log_factorial(d, select(a < one, hn::Abs(a), a - one));
  if (hn::AllFalse(d, a < one)) return value;
  const Floats divisor = select(a < zero(d), hn::Abs(sin_pi_over_pi(a - hn::Round(a))), at_most(a, one));
  const Floats quotient = select(a < zero(d), hn::Neg(value), value) - tw_log(d, divisor);
  return select(is_gamma_pole(d, a), splat(d, kInfinity), quotient);
}
inline Doubles tw_lgamma(F64 d, Doubles a) { return libm_lanes(d, log_gamma, a); }

/// Below 3, the fit has the function's zero and its two nearest poles as factors.
HWY_INLINE Floats positive_digamma(F32 d, Floats x) {
  const Floats one = splat(d, 1);
  const Floats fit = polynomial(x - one, 2.5007603F, 2.0417547F, 0.19123745F, -0.026378354F, 0.0055683837F,
                                -0.0013941802F, 0.0003986492F, -0.00013695164F, 4.1136096e-5F, -5.9220215e-6F);
  const Floats near = (x - splat(d, 1.46163213F) - splat(d, 1.24381499e-8F)) * fit / (x * (x + one));
  return select(x < splat(d, 3), near, tw_log(d, x) - digamma_deficit(d, x));
}

/// How fast `digamma_deficit` falls between a and b. A divided difference of its series does not cancel as they meet.
inline Doubles digamma_deficit_slope(F64 d, Doubles a, Doubles b) {
  static constexpr std::array kSeries = bernoulli_over([](int n) { return n; });
  const Doubles p = splat(d, 1) / a;
  const Doubles q = splat(d, 1) / b;
  Doubles value = zero(d);
  Doubles difference = zero(d);
  for (int k = 7; k >= 0; --k) {
    value = multiply_add(value, p * p, splat(d, kSeries[k]));
    difference = multiply_add(difference, q * q, value);
  }
  return p * q * multiply_add(p + q, difference, splat(d, 0.5));
}

/// Below 10, this is the difference from the function's zero, after ten steps of the recurrence from each.
inline Doubles positive_digamma(F64 d, Doubles x) {
  const Doubles root = splat(d, 1.4616321449683622);
  const Doubles distance = x - root - splat(d, 9.549995429965697e-17);
  const Doubles ten = splat(d, 10);
  Doubles sum = distance / root / x;
  for (int k = 1; k < 10; ++k) sum = sum + distance / ((root + splat(d, k)) * (x + splat(d, k)));
  const hn::Mask<F64> is_near = x < ten;
  const Doubles logarithm = tw_log1p(d, select(is_near, distance / (root + ten), x - splat(d, 1)));
  const Doubles near = sum + logarithm + distance * digamma_deficit_slope(d, root + ten, x + ten);
  return select(is_near, near, logarithm - digamma_deficit(d, x));
}

/// π cot(πr), for |r| up to a half.
HWY_INLINE Floats pi_cot_pi(F32 d, Floats r) {
  return splat(d, std::numbers::pi_v<float>) * sin_pi_over_pi(splat(d, 0.5F) - hn::Abs(r)) / sin_pi_over_pi(r);
}
inline Doubles pi_cot_pi(F64 d, Doubles r) {
  return libm_lanes(d, [](double x) { return std::numbers::pi / std::tan(std::numbers::pi * x); }, r);
}

template <class D>
HWY_INLINE hn::Vec<D> tw_digamma(D d, hn::Vec<D> a) {
  const auto is_negative = a < zero(d);
  const auto value = positive_digamma(d, select(is_negative, splat(d, 1) - a, a));
  if (hn::AllFalse(d, is_negative)) return value;
  const auto reflected = select(is_gamma_pole(d, a), splat(d, kNan), value - pi_cot_pi(d, a - hn::Round(a)));
  return select(is_negative, reflected, value);
}

/// n! times the sum of (x + k)^-(n + 1) over every k from 0, by Euler-Maclaurin summation. `root` is the (n + 1)th
/// root of n!, which keeps the two factors from overflowing apart.
template <class D>
HWY_NOINLINE hn::Vec<D> hurwitz_sum(D d, int n, hn::Vec<D> root, hn::Vec<D> x) {
  const auto nth_power = [&](auto base) {
    auto product = splat(d, 1);
    for (int bits = n; bits != 0; bits /= 2, base = base * base) product = bits % 2 == 0 ? product : product * base;
    return product;
  };
  static constexpr std::array kBernoulli = bernoulli_over([](int index) { return index * (index - 1); });
  constexpr int kTerms = by_precision<D>(5, 10);
  const auto r = splat(d, 1) / (x + splat(d, kTerms));
  auto rising = splat(d, n + 1) * r * r;
  auto tail = splat(d, 1. / n) + splat(d, 0.5) * r;
  for (int k = 1; k <= by_precision<D>(4, 8); ++k) {
    tail = multiply_add(rising, splat(d, kBernoulli[k - 1]), tail);
    rising = rising * r * r * splat(d, (n + 2. * k) * (n + 2 * k + 1) / (2 * k * (2 * k - 1)));
  }
  const auto power = nth_power(root * r);
  auto sum = select(power == zero(d), power, tail * root * power);
  for (int k = kTerms - 1; k >= 0; --k) {
    const auto ratio = root / (x + splat(d, k));
    sum = multiply_add(nth_power(ratio), ratio, sum);
  }
  return sum;
}

/// The `order`th derivative of digamma, from the first. The order is the same in every lane.
template <class D>
HWY_INLINE hn::Vec<D> tw_polygamma(D d, hn::Vec<D> order, hn::Vec<D> a) {
  const int n = static_cast<int>(hn::GetLane(order));
  auto root = splat(d, 1);
  if (n > 1) root = tw_exp(d, log_factorial(d, splat(d, n)) / splat(d, n + 1));
  const auto is_negative = a < zero(d);
  const auto sign = splat(d, n % 2 == 0 ? -1 : 1);
  auto value = sign * hurwitz_sum(d, n, root, select(is_negative, a - hn::Floor(a), hn::Abs(a)));
  if (hn::AllFalse(d, is_negative)) return value;
  // The terms whose bases are negative are the difference of two more sums.
  const auto below = hurwitz_sum(d, n, root, hn::Ceil(a) - a) - hurwitz_sum(d, n, root, splat(d, 1) - a);
  value = select(is_negative, value + below, value);
  return select(is_gamma_pole(d, a), sign * splat(d, kInfinity), value);
}

}  // namespace tw
