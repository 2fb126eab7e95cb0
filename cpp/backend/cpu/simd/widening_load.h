#pragma once

#include "backend/cpu/simd/vectors.h"
#include "core/half.h"

namespace tw::cpu {

/// A vector of `T` from elements that are stored as `T`, or as 16-bit floats if `T` is float.
template <class T>
HWY_INLINE Vector<T> load_as(const T* from) {
  return load(from);
}

/// Four 16-bit floats, each in the top half of a 32-bit lane.
HWY_INLINE Vector<uint32_t> load_high_halves(const Float16Storage auto* from) {
  const hn::Rebind<uint16_t, Tag<uint32_t>> halves;
  return hn::ShiftLeft<16>(hn::PromoteTo(Tag<uint32_t>(), hn::LoadU(halves, &from->bits)));
}

template <std::same_as<float> T>
HWY_INLINE Vector<T> load_as(const BFloat16* from) {
  return hn::BitCast(Tag<T>(), load_high_halves(from));
}

/// WebAssembly has no instruction for this. No step takes a subnormal operand, which would be slow on Intel's cores.
template <std::same_as<float> T>
HWY_INLINE Vector<T> load_as(const Half* from) {
  const Tag<float> d;
  const Tag<int32_t> integers;
  const auto word = hn::BitCast(integers, load_high_halves(from));
  const auto sign = word & splat(integers, INT32_MIN);
  const auto magnitude = word ^ sign;
  // Adding 224 to the exponent takes that of infinity and NaN to all ones. The product then undoes the excess.
  const auto normal = hn::BitCast(d, hn::ShiftRight<3>(magnitude) + splat(integers, 224 << 23)) * splat(d, 0x1p-112F);
  // As the low bits of 0.5, a subnormal's mantissa is worth exactly its value.
  const auto subnormal = hn::BitCast(d, hn::ShiftRight<16>(magnitude) | splat(integers, 0x3f000000)) - splat(d, 0.5F);
  const auto is_subnormal = hn::RebindMask(d, magnitude < splat(integers, 0x04000000));
  return hn::Or(select(is_subnormal, subnormal, normal), hn::BitCast(d, sign));
}

}  // namespace tw::cpu
