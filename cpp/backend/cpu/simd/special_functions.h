// The CPU's transcendental functions for definitions.inc, each right for every input, NaN and infinities included.
// float32 is vectorised. float64 is there for accuracy, so it uses the C library.
#pragma once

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
    return hn::AllTrue(d, inside) ? value : select(inside, value, in_double(d, exact, a));
  }
  return in_double(d, exact, a);
}

/// `within`, for the `d` and `a` in scope, by the function's names in Highway and in the C library.
#define TW_WITHIN(low, high, Highway, library) \
  within(d, a, low, high, [d](auto x) { return hn::Highway(d, x); }, std::library)

/// e^a as 2^n e^r, with |r| at most ln(2) / 2.
HWY_INLINE Floats exponential(F32 d, Floats a) {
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
inline Doubles exponential(F64 d, Doubles a) { return in_double(d, std::exp, a); }

/// e^a for `a` up to 0, in two thirds of the instructions. What would be subnormal is 0.
HWY_INLINE Floats decay(F32 d, Floats a) {
  const Floats x = at_least(a, splat(d, -88));
  // As above, but with the exponent's bias added, so that the low bits shift straight into 2^n.
  const Floats magic = splat(d, 0x1.8p23F + 127);
  const Floats shifted = multiply_add(x, splat(d, 1.44269504F), magic);
  const Floats n = shifted - magic;
  const Floats r = multiply_add(n, splat(d, 2.12194440e-4F), multiply_add(n, splat(d, -0.693359375F), x));
  const Floats scale = hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<F32>(), shifted)));
  return polynomial(r, 1, 1, 1.F / 2, 1.F / 6, 1.F / 24, 1.F / 120, 1.F / 720) * scale;
}

HWY_INLINE Floats logarithm(F32 d, Floats a) {
  const Floats special = select(a == zero(d), splat(d, -kInfinity), select(a < zero(d), splat(d, kNan), a));
  return select(hn::And(a > zero(d), a < splat(d, kInfinity)), hn::Log(d, a), special);
}
inline Doubles logarithm(F64 d, Doubles a) { return in_double(d, std::log, a); }

template <class D>
HWY_INLINE hn::Vec<D> sine(D d, hn::Vec<D> a) {
  return TW_WITHIN(-1000, 1000, Sin, sin);
}

template <class D>
HWY_INLINE hn::Vec<D> cosine(D d, hn::Vec<D> a) {
  return TW_WITHIN(-1000, 1000, Cos, cos);
}

HWY_INLINE Floats hyperbolic_tangent(F32 d, Floats a) {
  const Floats one = splat(d, 1);
  const Floats tail = decay(d, hn::Abs(a) * splat(d, -2));
  // Near zero 1 - tail cancels, so the Taylor series takes over.
  const Floats series = a * polynomial(a * a, 1, -1.F / 3, 2.F / 15, -17.F / 315, 62.F / 2835);
  return select(hn::Abs(a) < splat(d, 0.25F), series, hn::CopySignToAbs((one - tail) / (one + tail), a));
}
inline Doubles hyperbolic_tangent(F64 d, Doubles a) { return in_double(d, std::tanh, a); }

HWY_INLINE Floats logistic(F32 d, Floats a) {
  const Floats one = splat(d, 1);
  const Floats tail = decay(d, hn::Neg(hn::Abs(a)));
  return at_least(tail, truth(d, a >= zero(d))) / (one + tail);
}
inline Doubles logistic(F64 d, Doubles a) { return splat(d, 1) / (splat(d, 1) + exponential(d, hn::Neg(a))); }

HWY_INLINE Floats two_to_the(F32 d, Floats a) { return TW_WITHIN(-126, 127, Exp2, exp2); }
inline Doubles two_to_the(F64 d, Doubles a) { return in_double(d, std::exp2, a); }

HWY_INLINE Floats exponential_minus_one(F32 d, Floats a) {
  const Floats series = a * polynomial(a, 1, 1.F / 2, 1.F / 6, 1.F / 24, 1.F / 120, 1.F / 720, 1.F / 5040);
  return select(hn::Abs(a) < splat(d, 0.35F), series, exponential(d, a) - splat(d, 1));
}
inline Doubles exponential_minus_one(F64 d, Doubles a) { return in_double(d, std::expm1, a); }

template <class D>
HWY_INLINE hn::Vec<D> logarithm_of_one_plus(D d, hn::Vec<D> a) {
  return TW_WITHIN(-1, 1e30, Log1p, log1p);
}

/// From e^(|a| / 2), which does not overflow before the result does.
template <class D>
HWY_INLINE hn::Vec<D> hyperbolic_cosine(D d, hn::Vec<D> a) {
  const auto half = splat(d, 0.5);
  const auto root = exponential(d, hn::Abs(a) * half);
  return root * half * root + half / root / root;
}

/// e^(-a²) times a minimax fit. The fit is good to 4e-7, and rounding a² adds up to 6e-8 a² of relative error.
/// Neither factor waits for the other, which matters as much as their length.
HWY_INLINE Floats error_complement(F32 d, Floats a) {
  const Floats t = splat(d, 2) / (splat(d, 2) + hn::Abs(a));
  const Floats bell = decay(d, hn::Neg(a * a));
  const Floats fit = polynomial(t, 0.282087684F, 0.282353461F, 0.243261233F, 0.202068701F, -0.0251743346F, 0.275972277F,
                                -0.48537764F, 0.283698589F, -0.0588899814F);
  const Floats tail = t * fit * bell;
  return select(a < zero(d), splat(d, 2) - tail, tail);
}
inline Doubles error_complement(F64 d, Doubles a) { return in_double(d, std::erfc, a); }

/// A minimax ratio of polynomials, good to 4e-7. It passes 1 before `a` reaches 4.
HWY_INLINE Floats error_function(F32 d, Floats a) {
  const Floats x = at_most(hn::Abs(a), splat(d, 4));
  const Floats above =
      polynomial(x * x, 1.12837911F, 0.190406963F, 0.0527487919F, 0.00376563938F, 0.000284883427F, 2.05008632e-6F);
  const Floats below = polynomial(x * x, 1, 0.502076507F, 0.114109322F, 0.0149692614F, 0.00116254133F, 3.80917409e-5F);
  return hn::CopySignToAbs(at_most(x * above / below, splat(d, 1)), a);
}
inline Doubles error_function(F64 d, Doubles a) { return in_double(d, std::erf, a); }

}  // namespace tw
