// Quotients, remainders and shifts, for definitions.inc. wasm has no vector instruction to divide integers. float64
// lanes divide integers exactly up to 2^53, and a lane that is beyond them takes the scalar instruction.
#pragma once

#include <optional>

#include "backend/cpu/simd/widened.h"

namespace tw {

/// Adding this to a whole number within ±2^51 leaves it in the low bits, where wasm's own conversions are slow.
inline constexpr double kIntegerBias = 0x1.8p52;

/// Division that rounds towards zero. On integers it never traps: dividing by zero gives zero, and by -1 wraps.
template <class D>
HWY_INLINE hn::Vec<D> tw_trunc_div(D d, hn::Vec<D> a, hn::Vec<D> b) {
  using T = hn::TFromD<D>;
  const Doubles bias = splat(F64(), kIntegerBias);
  const auto biased_quotient = [&](Doubles x, Doubles y) { return hn::BitCast(d, hn::Trunc(x / y) + bias); };
  if constexpr (FloatingTag<D>) {
    return hn::Trunc(a / b);
  } else if constexpr (sizeof(T) == 4) {
    const auto lower = biased_quotient(hn::PromoteLowerTo(F64(), a), hn::PromoteLowerTo(F64(), b));
    const auto upper = biased_quotient(hn::PromoteUpperTo(F64(), a), hn::PromoteUpperTo(F64(), b));
    return hn::IfThenZeroElse(b == zero(d), hn::ConcatEven(d, upper, lower));
  } else {
    const auto half_range = splat(d, T{1} << 50);
    const auto excess = hn::AndNot(splat(d, (T{1} << 51) - 1), (a + half_range) | (b + half_range));
    if (!hn::AllTrue(d, excess == zero(d))) {
      return map_lanes(d, [](T x, T y) -> T { return y == 0 ? 0 : y == -1 ? -x : x / y; }, a, b);
    }
    const auto bits = hn::BitCast(d, bias);
    const auto quotient = biased_quotient(hn::BitCast(F64(), a + bits) - bias, hn::BitCast(F64(), b + bits) - bias);
    return hn::IfThenZeroElse(b == zero(d), quotient - bits);
  }
}

/// The remainder with the sign of `a`.
template <class D>
HWY_INLINE hn::Vec<D> tw_fmod(D d, hn::Vec<D> a, hn::Vec<D> b) {
  return a - tw_trunc_div(d, a, b) * b;
}

/// Below 2^28, a quotient cannot round up to a whole number in float64, and its product with the divisor is exact.
HWY_INLINE Floats tw_fmod(F32 d, Floats a, Floats b) {
  const auto fast = [](Doubles x, Doubles y) { return x - hn::Trunc(x / y) * y; };
  const auto ordinary = hn::And(hn::Abs(a) < hn::Abs(b) * splat(d, 0x1p28F), hn::IsFinite(b));
  return hn::CopySign(widened(a, b, ordinary, fast, [](float x, float y) { return std::fmod(x, y); }), a);
}

/// Below 2^24, a quotient's products with both halves of the divisor are exact. It may have rounded up by one.
HWY_INLINE Doubles tw_fmod(F64 d, Doubles a, Doubles b) {
  const Doubles x = hn::Abs(a);
  const Doubles y = hn::Abs(b);
  if (!hn::AllTrue(d, hn::And(x < y * splat(d, 0x1p24), y < splat(d, 0x1p990)))) {
    return map_lanes(d, [](double dividend, double divisor) { return std::fmod(dividend, divisor); }, a, b);
  }
  const Doubles quotient = hn::Trunc(x / y);
  const Doubles high = hn::And(y, hn::BitCast(d, splat(Tag<uint64_t>(), ~uint64_t{0} << 27)));
  const Doubles rest = x - quotient * high - quotient * (y - high);
  return hn::CopySign(select(rest < zero(d), rest + y, rest), a);
}

/// The count of a shift that one vector instruction can do: all lanes have it, and it is less than their width.
/// Blending several such shifts measured slower than scalar ones, as did shifting two 64-bit lanes.
template <class D>
HWY_INLINE std::optional<int> shared_count(D d, hn::Vec<D> counts) {
  if constexpr (sizeof(hn::TFromD<D>) == 4) {
    const int count = hn::GetLane(counts) & 31;
    if (hn::AllTrue(d, counts == splat(d, count))) return count;
  }
  return std::nullopt;
}

/// A negative shift, like one past the width, shifts everything out.
template <class D>
HWY_INLINE hn::Vec<D> tw_shift_left(D d, hn::Vec<D> a, hn::Vec<D> b) {
  if (const std::optional<int> count = shared_count(d, b)) return hn::ShiftLeftSame(a, *count);
  return map_lanes(
      d, [](auto x, auto by) { return static_cast<uint64_t>(by) < 8 * sizeof(x) ? static_cast<uint64_t>(x) << by : 0; },
      a, b);
}

template <class D>
HWY_INLINE hn::Vec<D> tw_shift_right(D d, hn::Vec<D> a, hn::Vec<D> b) {
  if (const std::optional<int> count = shared_count(d, b)) return hn::ShiftRightSame(a, *count);
  return map_lanes(d, [](int64_t x, int64_t by) { return x >> std::min<uint64_t>(by, 63); }, a, b);
}

}  // namespace tw
