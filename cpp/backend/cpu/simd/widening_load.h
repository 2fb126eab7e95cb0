// Loads that widen 16-bit floats to float32, so that one kernel serves a weight in any of the three.
#pragma once

#include <array>

#include "backend/cpu/simd/vectors.h"
#include "core/half.h"

namespace tw::cpu {

using FloatPair = std::array<Vector<float>, 2>;

/// Eight floats, from their low and their high 16 bits.
HWY_INLINE FloatPair join_halves(Vector<int16_t> low, Vector<int16_t> high) {
  const Tag<int16_t> d;
  return {hn::BitCast(Tag<float>(), hn::InterleaveLower(d, low, high)),
          hn::BitCast(Tag<float>(), hn::InterleaveUpper(d, low, high))};
}

HWY_INLINE FloatPair load_pair(const float* from) { return {load(from), load(from + kLanes<float>)}; }

HWY_INLINE FloatPair load_pair(const BFloat16* from) {
  return join_halves(zero(Tag<int16_t>()), load(reinterpret_cast<const int16_t*>(from)));
}

/// WebAssembly has no instruction for this. Moving the bits into place gives 2^-112 times the value, subnormals
/// included. Only infinity and NaN need more: the rest of their exponent's ones.
HWY_INLINE FloatPair load_pair(const Half* from) {
  const Tag<int16_t> d;
  const auto bits = load(reinterpret_cast<const int16_t*>(from));
  const auto high = hn::AndNot(splat(d, 0x7000), hn::ShiftRight<3>(bits));
  const auto is_special = (high & splat(d, 0x0f80)) == splat(d, 0x0f80);
  const auto [first, second] =
      join_halves(hn::ShiftLeft<13>(bits), high | hn::IfThenElseZero(is_special, splat(d, 0x7000)));
  return {first * splat(Tag<float>(), 0x1p112F), second * splat(Tag<float>(), 0x1p112F)};
}

/// One vector of `T`, from elements that are stored as `T` or as 16-bit floats.
template <class T, class Stored>
HWY_INLINE Vector<T> load_as(const Stored* from) {
  if constexpr (Float16Storage<Stored>) {
    return load_pair(from)[0];
  } else {
    return load(from);
  }
}

}  // namespace tw::cpu
