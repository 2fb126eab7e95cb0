// Highway's vectors as this project uses them. A wasm binary has one target, 128 bits wide, so there is no dispatch.
#pragma once

#include <hwy/highway.h>

#include <type_traits>

namespace tw {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::Full128<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
inline constexpr int kLanes = 16 / sizeof(T);

template <class T>
HWY_INLINE Vector<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}

template <class T>
HWY_INLINE void store(Vector<T> value, T* to) {
  hn::StoreU(value, Tag<T>(), to);
}

template <class D>
HWY_INLINE hn::Vec<D> splat(D d, hn::TFromD<D> value) {
  auto vector = hn::Set(d, value);
#ifdef __wasm__
  // V8 builds a constant vector from scratch, in four instructions, wherever it stands. Hidden, it leaves the loop.
  if (__builtin_constant_p(value)) asm("" : "+r"(vector.raw));
#endif
  return vector;
}

template <class D>
HWY_INLINE hn::Vec<D> zero(D d) {
  return hn::Zero(d);
}

template <class M, class V>
HWY_INLINE V select(M mask, V yes, V no) {
  return hn::IfThenElse(mask, yes, no);
}

/// `a`, or `low` if that is greater. A NaN in `a` stays, and one in `low` is ignored. This is one x86 instruction,
/// where wasm's own maximum, which Highway uses, is eight.
template <class V>
HWY_INLINE V at_least(V a, V low) {
#ifdef __wasm__
  if constexpr (std::is_same_v<hn::TFromV<V>, float>) return V{wasm_f32x4_pmax(a.raw, low.raw)};
#endif
  return select(a < low, low, a);
}

template <class V>
HWY_INLINE V at_most(V a, V high) {
#ifdef __wasm__
  if constexpr (std::is_same_v<hn::TFromV<V>, float>) return V{wasm_f32x4_pmin(a.raw, high.raw)};
#endif
  return select(high < a, high, a);
}

template <class V>
HWY_INLINE V clip(V a, V low, V high) {
  return at_most(at_least(a, low), high);
}

/// a * b + c. Highway's wasm `MulAdd` never fuses, so the relaxed instruction is wrapped here.
template <class V>
HWY_INLINE V multiply_add(V a, V b, V c) {
#ifdef __wasm_relaxed_simd__
  if constexpr (std::is_same_v<hn::TFromV<V>, float>) return V{wasm_f32x4_relaxed_madd(a.raw, b.raw, c.raw)};
  if constexpr (std::is_same_v<hn::TFromV<V>, double>) return V{wasm_f64x2_relaxed_madd(a.raw, b.raw, c.raw)};
#endif
  return a * b + c;
}

/// Whether `dot_with_seven_bits` is one instruction. Plain SIMD has no product of bytes.
inline constexpr bool kHasByteDot =
#if defined(__wasm__) && !defined(__wasm_relaxed_simd__)
    false;
#else
    true;
#endif

/// The sums of neighbouring products of bytes. CPUs agree on them only while `seven_bits` is from 0 to 127.
HWY_INLINE Vector<int16_t> dot_with_seven_bits(Vector<int8_t> bytes, Vector<int8_t> seven_bits) {
#ifdef __wasm_relaxed_simd__
  return Vector<int16_t>{wasm_i16x8_relaxed_dot_i8x16_i7x16(bytes.raw, seven_bits.raw)};
#else
  return hn::SatWidenMulPairwiseAdd(Tag<int16_t>(), hn::BitCast(Tag<uint8_t>(), seven_bits), bytes);
#endif
}

}  // namespace tw
