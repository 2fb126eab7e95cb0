// Conversions between integers and floats, in the forms that wasm runs quickly.
#pragma once

#include "backend/cpu/simd/vectors.h"

namespace tw::cpu {

/// Eight bytes, each widened to 16 bits.
template <class Byte>
HWY_INLINE Vector<int16_t> load_bytes(const Byte* from) {
#ifdef __wasm__
  return Vector<int16_t>{std::is_signed_v<Byte> ? wasm_i16x8_load8x8(from) : wasm_u16x8_load8x8(from)};
#else
  return hn::PromoteTo(Tag<int16_t>(), hn::LoadU(hn::Full64<Byte>(), from));
#endif
}

/// Converts 32-bit lanes as signed integers. Where Clang can tell that they are not negative, it picks the unsigned
/// conversion, which takes eight x86 instructions and not one. So they are hidden from it.
template <class V>
HWY_INLINE Vector<float> signed_to_floats(V lanes) {
  auto integers = hn::BitCast(Tag<int32_t>(), lanes);
#ifdef __wasm__
  asm("" : "+r"(integers.raw));
#endif
  return hn::ConvertTo(Tag<float>(), integers);
}

/// Rounds values under 2^22, with ties to even. Adding 1.5 × 2^23 leaves the integer in the low bits, where wasm's own
/// conversion is slow.
HWY_INLINE Vector<int32_t> round_to_integers(Vector<float> values) {
  const auto magic = splat(Tag<float>(), 0x1.8p23F);
  return hn::BitCast(Tag<int32_t>(), values + magic) - hn::BitCast(Tag<int32_t>(), magic);
}

}  // namespace tw::cpu
