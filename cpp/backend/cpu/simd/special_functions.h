// The CPU's transcendental functions for definitions.inc, each right for every input, NaN and infinities included.
// float32 is vectorised. float64 is there for accuracy, so it uses the C library.
#pragma once

#include <numbers>

#include "backend/cpu/simd/vector_math.h"

// After Highway itself.
#include <hwy/contrib/math/math-inl.h>

namespace tw {

/// Highway's functions hold only on part of their domain, so lanes outside (low, high) are redone by `exact`.
template <class D, class Fast>
HWY_INLINE hn::Vec<D> within(D d, hn::Vec<D> a, double low, double high, Fast fast, double (*exact)(double)) {
  if constexpr (std::is_same_v<D, F32>) {
    const auto inside = hn::And(a > splat(d, static_cast<float>(low)), a < splat(d, static_cast<float>(high)));
    const Floats value = fast(hn::IfThenElseZero(inside, a));
    return hn::AllTrue(d, inside) ? value : select(inside, value, libm_lanes(d, exact, a));
  }
  return libm_lanes(d, exact, a);
}

/// `within`, for the `d` and `a` in scope, by the function's names in Highway and in the C library.
#define TW_WITHIN(low, high, Highway, library) \
  within(d, a, low, high, [d](auto x) { return hn::Highway(d, x); }, std::library)

/// e^a as 2^n e^r, with |r| at most ln(2) / 2.
HWY_INLINE Floats tw_exp(F32 d, Floats a) {
  const hn::RebindToSigned<F32> integers;
  const Floats x = clip(a, splat(d, -104), splat(d, 89));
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
inline Doubles tw_exp(F64 d, Doubles a) { return libm_lanes(d, std::exp, a); }

/// e^a for `a` up to 0, in two thirds of the instructions of `tw_exp`. Most subnormal results are flushed to 0.
HWY_INLINE Floats exp_nonpositive(F32 d, Floats a) {
  const Floats x = at_least(a, splat(d, -88));
  // As above, but with the exponent's bias added, so that the low bits shift straight into 2^n.
  const Floats magic = splat(d, 0x1.8p23F + 127);
  const Floats shifted = multiply_add(x, splat(d, 1.44269504F), magic);
  const Floats n = shifted - magic;
  const Floats r = multiply_add(n, splat(d, 2.12194440e-4F), multiply_add(n, splat(d, -0.693359375F), x));
  const Floats scale = hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<F32>(), shifted)));
  return polynomial(r, 1, 1, 1.F / 2, 1.F / 6, 1.F / 24, 1.F / 120, 1.F / 720) * scale;
}

HWY_INLINE Floats tw_log(F32 d, Floats a) {
  const Floats special = select(a == zero(d), splat(d, -kInfinity), select(a < zero(d), splat(d, kNan), a));
  return select(hn::And(a > zero(d), a < splat(d, kInfinity)), hn::Log(d, a), special);
}
inline Doubles tw_log(F64 d, Doubles a) { return libm_lanes(d, std::log, a); }

template <class D>
HWY_INLINE hn::Vec<D> tw_sin(D d, hn::Vec<D> a) {
  // The sign goes on afterwards, because Highway loses that of -0.
  const auto fast = [d](auto x) { return hn::Xor(hn::Sin(d, hn::Abs(x)), hn::And(x, hn::SignBit(d))); };
  return within(d, a, -1000, 1000, fast, std::sin);
}

// clang-format off
template <class D> HWY_INLINE hn::Vec<D> tw_cos(D d, hn::Vec<D> a)   { return TW_WITHIN(-1000, 1000, Cos, cos); }
template <class D> HWY_INLINE hn::Vec<D> tw_asin(D d, hn::Vec<D> a)  { return TW_WITHIN(-1, 1, Asin, asin); }
template <class D> HWY_INLINE hn::Vec<D> tw_acos(D d, hn::Vec<D> a)  { return TW_WITHIN(-1, 1, Acos, acos); }
template <class D> HWY_INLINE hn::Vec<D> tw_atan(D d, hn::Vec<D> a)  { return TW_WITHIN(-1e18, 1e18, Atan, atan); }
template <class D> HWY_INLINE hn::Vec<D> tw_sinh(D d, hn::Vec<D> a)  { return TW_WITHIN(-80, 80, Sinh, sinh); }
template <class D> HWY_INLINE hn::Vec<D> tw_asinh(D d, hn::Vec<D> a) { return TW_WITHIN(-1e18, 1e18, Asinh, asinh); }
template <class D> HWY_INLINE hn::Vec<D> tw_atanh(D d, hn::Vec<D> a) { return TW_WITHIN(-1, 1, Atanh, atanh); }
template <class D> HWY_INLINE hn::Vec<D> tw_log1p(D d, hn::Vec<D> a) { return TW_WITHIN(-1, 1e30, Log1p, log1p); }
// clang-format on

template <class D>
HWY_INLINE hn::Vec<D> tw_acosh(D d, hn::Vec<D> a) {
  // musl's acosh gives a number for some large negative arguments.
  const auto exact = [](double x) { return x < 1 ? std::numeric_limits<double>::quiet_NaN() : std::acosh(x); };
  return within(d, a, 1, 1e18, [d](auto x) { return hn::Acosh(d, x); }, exact);
}

/// log(a / (1 - a)). Near a half that would round to nothing, so the series of 2 atanh(2a - 1) takes over.
HWY_INLINE Floats tw_logit(F32 d, Floats a) {
  const Floats one = splat(d, 1);
  const Floats s = a + a - one;
  const Floats series = s * polynomial(s * s, 2, 2.F / 3, 2.F / 5, 2.F / 7);
  return select(hn::Abs(s) < splat(d, 0.16F), series, tw_log(d, a / (one - a)));
}
inline Doubles tw_logit(F64 d, Doubles a) {
  return libm_lanes(
      d, [](double p) { return p < 0.25 ? std::log(p / (1 - p)) : std::log1p((2 * p - 1) / (1 - p)); }, a);
}

HWY_INLINE Floats tw_tanh(F32 d, Floats a) {
  const Floats one = splat(d, 1);
  const Floats tail = exp_nonpositive(d, hn::Abs(a) * splat(d, -2));
  // Near zero 1 - tail cancels, so the Taylor series takes over.
  const Floats series = a * polynomial(a * a, 1, -1.F / 3, 2.F / 15, -17.F / 315, 62.F / 2835);
  return select(hn::Abs(a) < splat(d, 0.25F), series, hn::CopySignToAbs((one - tail) / (one + tail), a));
}
inline Doubles tw_tanh(F64 d, Doubles a) { return libm_lanes(d, std::tanh, a); }

HWY_INLINE Floats tw_sigmoid(F32 d, Floats a) {
  const Floats one = splat(d, 1);
  const Floats tail = exp_nonpositive(d, hn::Neg(hn::Abs(a)));
  return at_least(tail, from_mask(d, a >= zero(d))) / (one + tail);
}
inline Doubles tw_sigmoid(F64 d, Doubles a) { return splat(d, 1) / (splat(d, 1) + tw_exp(d, hn::Neg(a))); }

HWY_INLINE Floats tw_exp2(F32 d, Floats a) { return TW_WITHIN(-126, 127, Exp2, exp2); }
inline Doubles tw_exp2(F64 d, Doubles a) { return libm_lanes(d, std::exp2, a); }

HWY_INLINE Floats tw_expm1(F32 d, Floats a) {
  const Floats series = a * polynomial(a, 1, 1.F / 2, 1.F / 6, 1.F / 24, 1.F / 120, 1.F / 720, 1.F / 5040);
  return select(hn::Abs(a) < splat(d, 0.35F), series, tw_exp(d, a) - splat(d, 1));
}
inline Doubles tw_expm1(F64 d, Doubles a) { return libm_lanes(d, std::expm1, a); }

/// From e^(|a| / 2), which does not overflow before the result does.
template <class D>
HWY_INLINE hn::Vec<D> tw_cosh(D d, hn::Vec<D> a) {
  const auto half = splat(d, 0.5);
  const auto root = tw_exp(d, hn::Abs(a) * half);
  return root * half * root + half / root / root;
}

/// The scaled complementary error function, e^(x²) erfc(x), at t = 2 / (2 + x). It is a minimax fit, good to 4e-7.
HWY_INLINE Floats erfcx_fit(Floats t) {
  return t * polynomial(t, 0.282087684F, 0.282353461F, 0.243261233F, 0.202068701F, -0.0251743346F, 0.275972277F,
                        -0.48537764F, 0.283698589F, -0.0588899814F);
}

/// Rounding a² costs up to a² ULP in the far tail. Correcting that made every call a quarter slower.
HWY_INLINE Floats tw_erfc(F32 d, Floats a) {
  const Floats gaussian = exp_nonpositive(d, hn::Neg(a * a));
  const Floats tail = erfcx_fit(splat(d, 2) / (splat(d, 2) + hn::Abs(a))) * gaussian;
  return select(a < zero(d), splat(d, 2) - tail, tail);
}
inline Doubles tw_erfc(F64 d, Doubles a) { return libm_lanes(d, std::erfc, a); }

/// The standard normal distribution function, erfc(-a / √2) / 2.
HWY_INLINE Floats tw_ndtr(F32 d, Floats a) {
  const Floats root_eight = splat(d, 2 * std::numbers::sqrt2_v<float>);
  const Floats gaussian = exp_nonpositive(d, a * splat(d, -0.5F) * a);
  const Floats tail = erfcx_fit(root_eight / (root_eight + hn::Abs(a))) * splat(d, 0.5F) * gaussian;
  return select(a < zero(d), tail, splat(d, 1) - tail);
}
inline Doubles tw_ndtr(F64 d, Doubles a) { return tw_erfc(d, a * splat(d, -std::numbers::sqrt2 / 2)) * splat(d, 0.5); }

/// A minimax ratio of polynomials, good to 4e-7. It passes 1 before `a` reaches 4.
HWY_INLINE Floats tw_erf(F32 d, Floats a) {
  const Floats x = at_most(hn::Abs(a), splat(d, 4));
  const Floats above =
      polynomial(x * x, 1.12837911F, 0.190406963F, 0.0527487919F, 0.00376563938F, 0.000284883427F, 2.05008632e-6F);
  const Floats below = polynomial(x * x, 1, 0.502076507F, 0.114109322F, 0.0149692614F, 0.00116254133F, 3.80917409e-5F);
  return hn::CopySignToAbs(at_most(x * above / below, splat(d, 1)), a);
}
inline Doubles tw_erf(F64 d, Doubles a) { return libm_lanes(d, std::erf, a); }

}  // namespace tw
