// Helpers for definitions.inc that compute float32 in float64 lanes, so that results such as log10(1000) are exact.
#pragma once

#include <numbers>

#include "backend/cpu/simd/vector_math.h"

namespace tw {

template <class Exact>
HWY_NOINLINE Floats with_libm_lanes(Floats value, Floats a, Floats b, hn::Mask<F32> ordinary, Exact exact) {
  return select(ordinary, value, map_lanes(F32(), exact, a, b));
}

/// `fast`, in float64, for the lanes that are `ordinary`, and the scalar function `exact` for the others.
template <class Fast, class Exact>
HWY_INLINE Floats widened(Floats a, Floats b, hn::Mask<F32> ordinary, Fast fast, Exact exact) {
  const hn::Half<F32> half;
  const Doubles lower = fast(hn::PromoteLowerTo(F64(), a), hn::PromoteLowerTo(F64(), b));
  const Doubles upper = fast(hn::PromoteUpperTo(F64(), a), hn::PromoteUpperTo(F64(), b));
  const Floats value = hn::Combine(F32(), hn::DemoteTo(half, upper), hn::DemoteTo(half, lower));
  return hn::AllTrue(F32(), ordinary) ? value : with_libm_lanes(value, a, b, ordinary, exact);
}

HWY_INLINE hn::Mask<F32> is_positive(Floats a) { return hn::And(a > zero(F32()), a < splat(F32(), kInfinity)); }

/// The base-2 logarithm of a positive number, to 13 digits.
HWY_INLINE Doubles wide_log2(Doubles a) {
  const F64 d;
  const hn::RebindToUnsigned<F64> words;
  // Splits `a` into 2^exponent times a mantissa between √½ and √2. The offset is the bits of 1 less those of √½.
  const auto offset = splat(words, 0x3ff0000000000000U - 0x3fe6a09e667f3bcdU);
  const auto biased = hn::ShiftRight<52>(hn::BitCast(words, a) + offset);
  const Doubles mantissa = hn::BitCast(d, hn::BitCast(words, a) - hn::ShiftLeft<52>(biased - splat(words, 1023)));
  const Doubles exponent = hn::Or(hn::BitCast(d, biased), splat(d, 0x1p52)) - splat(d, 0x1p52 + 1023);
  const Doubles s = (mantissa - splat(d, 1)) / (mantissa + splat(d, 1));
  const Doubles series = polynomial(s * s, 1, 1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11, 1. / 13);
  return multiply_add(series * s, splat(d, 2 / std::numbers::ln2), exponent);
}

/// 2^a to 11 digits, within and a little beyond the range of float32.
HWY_INLINE Doubles wide_exp2(Doubles a) {
  const F64 d;
  const Doubles x = clip(a, splat(d, -200), splat(d, 200));
  const Doubles magic = splat(d, 0x1.8p52 + 1023);
  const Doubles shifted = x + magic;
  const Doubles r = (x - (shifted - magic)) * splat(d, std::numbers::ln2);
  const Doubles scale = hn::BitCast(d, hn::ShiftLeft<52>(hn::BitCast(hn::RebindToUnsigned<F64>(), shifted)));
  return scale * polynomial(r, 1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320, 1. / 362880);
}

inline Floats tw_log2(F32 /*d*/, Floats a) {
  const auto fast = [](Doubles x, Doubles /*unused*/) { return wide_log2(x); };
  return widened(a, a, is_positive(a), fast, [](double x, double /*unused*/) { return std::log2(x); });
}
inline Doubles tw_log2(F64 d, Doubles a) { return libm_lanes(d, std::log2, a); }

inline Floats tw_log10(F32 /*d*/, Floats a) {
  const auto fast = [](Doubles x, Doubles /*unused*/) {
    return wide_log2(x) * splat(F64(), std::numbers::ln2 / std::numbers::ln10);
  };
  return widened(a, a, is_positive(a), fast, [](double x, double /*unused*/) { return std::log10(x); });
}
inline Doubles tw_log10(F64 d, Doubles a) { return libm_lanes(d, std::log10, a); }

template <class D>
hn::Vec<D> tw_pow(D d, hn::Vec<D> a, hn::Vec<D> b) {
  using T = hn::TFromD<D>;
  const auto exact = [](T x, T y) { return std::pow(x, y); };
  if constexpr (std::is_same_v<T, float>) {
    const auto fast = [](Doubles x, Doubles y) { return wide_exp2(y * wide_log2(x)); };
    return widened(a, b, hn::And(is_positive(a), hn::IsFinite(b)), fast, exact);
  } else if constexpr (FloatingTag<D>) {
    return map_lanes(d, exact, a, b);
  } else {
    return map_lanes(d, integer_power<T>, a, b);
  }
}

template <class D>
hn::Vec<D> tw_hypot(D d, hn::Vec<D> a, hn::Vec<D> b) {
  const auto exact = [](auto x, auto y) { return std::hypot(x, y); };
  if constexpr (std::is_same_v<D, F32>) {
    const auto fast = [](Doubles x, Doubles y) { return hn::Sqrt(x * x + y * y); };
    return widened(a, b, hn::And(a == a, b == b), fast, exact);
  }
  return map_lanes(d, exact, a, b);
}

/// The angle from the nearer axis is taken from the diagonal if that is nearer still, and is then within ±π/8.
HWY_INLINE Floats tw_atan2(F32 d, Floats y, Floats x) {
  const Floats high = at_least(hn::Abs(x), hn::Abs(y));
  const Floats low = at_most(hn::Abs(x), hn::Abs(y));
  const auto is_diagonal = low > high * splat(d, std::numbers::sqrt2_v<float> - 1);
  // The result is a number of eighths of a turn, plus or minus that angle.
  Floats eighths = from_mask(d, is_diagonal);
  const auto is_steep = hn::Abs(y) > hn::Abs(x);
  const auto is_behind = tw_signbit(d, x);
  eighths = select(is_steep, splat(d, 2) - eighths, eighths);
  eighths = select(is_behind, splat(d, 4) - eighths, eighths);
  const Floats side = select(hn::Xor(is_steep, is_behind), splat(d, -1), splat(d, 1));
  const auto angle = [&](auto half) {
    const Doubles above = half(low * side) - half(hn::IfThenElseZero(is_diagonal, high * side));
    const Doubles r = above / (half(at_least(high, splat(d, 0x1p-149F))) + half(hn::IfThenElseZero(is_diagonal, low)));
    const Doubles series =
        r * polynomial(r * r, 1, -1. / 3, 1. / 5, -1. / 7, 1. / 9, -1. / 11, 1. / 13, -1. / 15, 1. / 17);
    return hn::DemoteTo(hn::Half<F32>(), multiply_add(half(eighths), splat(F64(), std::numbers::pi / 4), series));
  };
  const Floats value = hn::CopySign(hn::Combine(d, angle([](Floats a) { return hn::PromoteUpperTo(F64(), a); }),
                                                angle([](Floats a) { return hn::PromoteLowerTo(F64(), a); })),
                                    y);
  const auto ordinary = hn::IsFinite(x + y);
  const auto exact = [](float rise, float run) { return std::atan2(rise, run); };
  return hn::AllTrue(d, ordinary) ? value : with_libm_lanes(value, y, x, ordinary, exact);
}
inline Doubles tw_atan2(F64 d, Doubles y, Doubles x) {
  return map_lanes(d, [](double rise, double run) { return std::atan2(rise, run); }, y, x);
}

}  // namespace tw
