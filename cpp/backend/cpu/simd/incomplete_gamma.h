// The regularised incomplete gamma functions P(a, x) and Q(a, x), for definitions.inc. The smaller of the two is
// computed, in one of three ways, so that the work is bounded for any a:
//
//   near x = a, for a large a    Temme's uniform expansion
//   below max(a, 1)              a power series
//   above it                     Legendre's continued fraction
#pragma once

#include "backend/cpu/simd/gamma_functions.h"
#include "backend/cpu/simd/gaussian_functions.h"

namespace tw {

/// Which lanes take each method. Lanes whose arguments are not both positive and finite take none.
template <class D>
struct GammaMethods {
  hn::Mask<D> expansion;
  hn::Mask<D> series;
  hn::Mask<D> fraction;

  GammaMethods(D d, hn::Vec<D> a, hn::Vec<D> x) {
    const auto is_ordinary = hn::And(hn::And(a > zero(d), hn::IsFinite(a)), hn::And(x > zero(d), hn::IsFinite(x)));
    const auto is_central = hn::And(a >= splat(d, by_precision<D>(50, 100)), hn::Abs(x - a) < splat(d, 0.3) * a);
    const auto is_below = x < at_least(a, splat(d, 1));
    expansion = hn::And(is_central, is_ordinary);
    series = hn::And(is_below, hn::AndNot(is_central, is_ordinary));
    fraction = hn::AndNot(is_below, hn::AndNot(is_central, is_ordinary));
  }
};

/// A value, and the derivative of its logarithm with respect to a.
template <class D>
struct WithLogSlope {
  hn::Vec<D> value;
  hn::Vec<D> log_slope;
};

/// P(a, x) over `poisson_term`, for the `lanes` that need it.
template <class D>
HWY_INLINE WithLogSlope<D> gamma_series(D d, hn::Vec<D> a, hn::Vec<D> x, hn::Mask<D> lanes) {
  const auto epsilon = splat(d, std::numeric_limits<hn::TFromD<D>>::epsilon() / 8);
  auto term = from_mask(d, lanes);
  auto sum = splat(d, 1);
  auto harmonic = zero(d);
  auto slope = zero(d);
  for (int k = 1; !hn::AllFalse(d, term > zero(d)); ++k) {
    const auto r = splat(d, 1) / (a + splat(d, k));
    // Each lane stops by itself, so that its result does not depend on its neighbours.
    term = hn::IfThenElseZero(term > epsilon * sum, term * x * r);
    harmonic = harmonic + r;
    sum = sum + term;
    slope = slope - term * harmonic;
  }
  return {sum, slope / sum};
}

/// Q(a, x) over a times `poisson_term`. It converges most slowly at x = 1.
template <class D>
HWY_INLINE WithLogSlope<D> gamma_fraction(D d, hn::Vec<D> a, hn::Vec<D> x) {
  const auto one = splat(d, 1);
  auto tail = zero(d);
  auto slope = zero(d);
  for (int k = by_precision<D>(24, 88); k > 0; --k) {
    const auto r = one / (x - a + splat(d, 2 * k + 1) + tail);
    tail = splat(d, k) * ((a - splat(d, k)) * r);
    slope = (splat(d, k) + tail * (one - slope)) * r;
  }
  const auto value = one / (x - a + one + tail);
  return {value, value * (one - slope)};
}

/// u - log(1 + u) at u = x / a - 1. Near zero, the series of log(1 + u) = 2 atanh(s) takes away u exactly.
template <class D>
HWY_INLINE hn::Vec<D> log1p_deficit(D d, hn::Vec<D> a, hn::Vec<D> x) {
  const auto u = (x - a) / a;
  const auto s = u / (splat(d, 2) + u);
  auto series = zero(d);
  for (int k = by_precision<D>(6, 15); k > 0; --k) series = (series + splat(d, 2. / (2 * k + 1))) * s * s;
  return select(hn::Abs(s) < splat(d, 0.3), s * (u - series), u - tw_log(d, x / a));
}

/// Temme's series at η, by the recurrence that needs only the Taylor coefficients of η / u.
template <class D>
HWY_INLINE hn::Vec<D> temme_series(D d, hn::Vec<D> a, hn::Vec<D> eta) {
  static constexpr std::array kTaylor{-1. / 3,
                                      1. / 12,
                                      -2. / 135,
                                      1. / 864,
                                      1. / 2835,
                                      -139. / 777600,
                                      1. / 25515,
                                      -2.1854485106799922e-6,
                                      -1.85406221071516e-6,
                                      8.296711340953086e-7,
                                      -1.7665952736826079e-7,
                                      6.7078535434014986e-9,
                                      1.0261809784240308e-8,
                                      -4.3820360184533532e-9,
                                      9.1476995822367902e-10};
  const auto r = splat(d, 1) / a;
  auto sum = zero(d);
  auto current = zero(d);
  auto later = zero(d);
  for (int m = by_precision<D>(7, 15) - 1; m >= 0; --m) {
    later = std::exchange(current, multiply_add(splat(d, m + 2) * r, later, splat(d, kTaylor[m])));
    sum = multiply_add(sum, eta, current);
  }
  return sum;
}

/// Q(a, x) for a and x below 1, where P may be too near 1 to subtract. `log_power` is log(x^a / a!).
template <class D>
HWY_INLINE hn::Vec<D> small_upper_gamma(D d, hn::Vec<D> a, hn::Vec<D> x, hn::Vec<D> log_power) {
  auto sum = zero(d);
  for (int k = by_precision<D>(11, 18); k > 0; --k) sum = (sum + a / (a + splat(d, k))) * x * splat(d, -1. / k);
  const auto excess = tw_expm1(d, log_power);
  return hn::Neg(multiply_add(excess + splat(d, 1), sum, excess));
}

template <class D>
HWY_NOINLINE hn::Vec<D> incomplete_gamma(D d, hn::Vec<D> a, hn::Vec<D> x, bool is_upper) {
  const GammaMethods<D> methods(d, a, x);
  const auto one = splat(d, 1);
  const auto is_large = a >= splat(d, by_precision<D>(4, 10));
  const auto log_power = a * tw_log(d, x) - log_factorial(d, a);
  const auto deficit = log1p_deficit(d, a, x);
  const auto correction = stirling_error(d, a);
  const auto root = hn::Sqrt(a) * splat(d, std::numbers::sqrt2 / std::numbers::inv_sqrtpi);
  // x^a e^-x / a!. For a large a, Stirling's formula lets the large terms cancel before they are rounded.
  const auto poisson_term = tw_exp(d, select(is_large, hn::Neg(multiply_add(a, deficit, correction)), log_power - x)) /
                            select(is_large, root, one);

  // At the edges of the domain one of the two is 0.
  auto value = select(hn::And(hn::And(a >= zero(d), x >= zero(d)), a != x), zero(d), splat(d, kNan));
  auto has_upper = hn::AndNot(methods.series, x >= a);
  value = select(methods.series, poisson_term * gamma_series(d, a, x, methods.series).value, value);
  if (const auto is_small = hn::And(methods.series, a < one); is_upper && !hn::AllFalse(d, is_small)) {
    value = select(is_small, small_upper_gamma(d, a, x, log_power), value);
    has_upper = hn::Or(has_upper, is_small);
  }
  if (!hn::AllFalse(d, methods.fraction)) {
    value = select(methods.fraction, poisson_term * a * gamma_fraction(d, a, x).value, value);
  }
  if (!hn::AllFalse(d, methods.expansion)) {
    const auto side = select(has_upper, one, hn::Neg(one));
    const auto series = side * temme_series(d, a, side * hn::Sqrt(deficit + deficit));
    const auto gaussian = splat(d, 0.5) * tw_erfcx(d, hn::Sqrt(a * deficit)) * root * tw_exp(d, correction);
    value = select(methods.expansion, poisson_term * (gaussian + series), value);
  }
  return select(is_upper ? has_upper : hn::Not(has_upper), value, one - value);
}

/// dx / da along a curve of constant P(a, x). It is the derivative of a gamma sample x with respect to its shape a.
template <class D>
HWY_INLINE hn::Vec<D> tw_gamma_quantile_slope(D d, hn::Vec<D> a, hn::Vec<D> x) {
  const GammaMethods<D> methods(d, a, x);
  // The derivative of the logarithm of the factor in front of the series or the fraction.
  const auto log_slope = tw_log(d, x) - positive_digamma(d, a + from_mask(d, methods.series));
  auto value = select(hn::And(a > zero(d), x == zero(d)), zero(d), splat(d, kNan));
  const auto series = gamma_series(d, a, x, methods.series);
  value = select(methods.series, hn::Neg(x / a) * series.value * (log_slope + series.log_slope), value);
  if (!hn::AllFalse(d, methods.fraction)) {
    const auto fraction = gamma_fraction(d, a, x);
    value = select(methods.fraction, x * fraction.value * (log_slope + fraction.log_slope), value);
  }
  if (hn::AllFalse(d, methods.expansion)) return value;
  // A power series in u = x / a - 1. The slope's differential equation in x gives the recurrence of its coefficients.
  const auto u = (x - a) / a;
  const auto r = splat(d, 1) / a;
  auto sum = zero(d);
  auto current = zero(d);
  auto later = zero(d);
  for (int n = by_precision<D>(13, 42); n > 1; --n) {
    const auto carried = (splat(d, n + 1) * later + splat(d, n - 1) * current) * r;
    later = std::exchange(current, splat(d, (n % 2 == 0 ? 1. : -1.) / (n * (n - 1))) + carried);
    sum = multiply_add(sum, u, current);
  }
  return select(methods.expansion, splat(d, 1) + (digamma_deficit(d, a) + (later + later) * r + u * sum), value);
}

}  // namespace tw
