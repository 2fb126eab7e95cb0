// Complex arithmetic with the real and imaginary parts in separate vectors, where it needs no shuffles.
#pragma once

#include "backend/cpu/simd/vectors.h"

namespace tw::cpu {

/// `kLanes<T>` complex numbers.
template <class T>
struct ComplexVector {
  using Complex = ComplexVector;
  using V = Vector<T>;

  V real;
  V imaginary;

  /// One number in every lane.
  static HWY_INLINE Complex broadcast(const T* pair) { return {hn::Set(kTag, pair[0]), hn::Set(kTag, pair[1])}; }

  /// Consecutive numbers.
  static HWY_INLINE Complex load_run(const T* pairs) { return deinterleave(load(pairs), load(pairs + kLanes<T>)); }
  HWY_INLINE void store_run(T* pairs) const {
    store<T>(hn::InterleaveLower(kTag, real, imaginary), pairs);
    store<T>(hn::InterleaveUpper(kTag, real, imaginary), pairs + kLanes<T>);
  }

  /// The numbers at `base + offsets[lane]`.
  static HWY_INLINE Complex gather(const T* base, const ptrdiff_t* offsets) {
    if constexpr (kLanes<T> == 2) {
      return deinterleave(load(base + offsets[0]), load(base + offsets[1]));
    } else {
      const auto pair = [&](int lane) { return hn::LoadU(kHalfTag, base + offsets[lane]); };
      return deinterleave(hn::Combine(kTag, pair(1), pair(0)), hn::Combine(kTag, pair(3), pair(2)));
    }
  }
  HWY_INLINE void scatter(T* base, const ptrdiff_t* offsets) const {
    const V low = hn::InterleaveLower(kTag, real, imaginary);
    const V high = hn::InterleaveUpper(kTag, real, imaginary);
    if constexpr (kLanes<T> == 2) {
      store<T>(low, base + offsets[0]);
      store<T>(high, base + offsets[1]);
    } else {
      hn::StoreU(hn::LowerHalf(kHalfTag, low), kHalfTag, base + offsets[0]);
      hn::StoreU(hn::UpperHalf(kHalfTag, low), kHalfTag, base + offsets[1]);
      hn::StoreU(hn::LowerHalf(kHalfTag, high), kHalfTag, base + offsets[2]);
      hn::StoreU(hn::UpperHalf(kHalfTag, high), kHalfTag, base + offsets[3]);
    }
  }

  HWY_INLINE Complex reversed() const { return {hn::Reverse(kTag, real), hn::Reverse(kTag, imaginary)}; }

  HWY_INLINE Complex operator+(Complex b) const { return {real + b.real, imaginary + b.imaginary}; }
  HWY_INLINE Complex operator-(Complex b) const { return {real - b.real, imaginary - b.imaginary}; }
  HWY_INLINE Complex operator*(V factor) const { return {real * factor, imaginary * factor}; }
  HWY_INLINE Complex operator*(Complex b) const {
    return {subtract_product(real * b.real, imaginary, b.imaginary),
            multiply_add(real, b.imaginary, imaginary * b.real)};
  }
  /// this + b * factor.
  HWY_INLINE Complex plus_scaled(Complex b, V factor) const {
    return {multiply_add(b.real, factor, real), multiply_add(b.imaginary, factor, imaginary)};
  }
  HWY_INLINE Complex plus_conjugate(Complex b) const { return {real + b.real, imaginary - b.imaginary}; }
  HWY_INLINE Complex minus_conjugate(Complex b) const { return {real - b.real, imaginary + b.imaginary}; }
  /// this + i * b, and this - i * b.
  HWY_INLINE Complex plus_i(Complex b) const { return {real - b.imaginary, imaginary + b.real}; }
  HWY_INLINE Complex minus_i(Complex b) const { return {real + b.imaginary, imaginary - b.real}; }

 private:
  static constexpr Tag<T> kTag{};
  static constexpr hn::Half<Tag<T>> kHalfTag{};

  static HWY_INLINE Complex deinterleave(V low, V high) {
    return {hn::ConcatEven(kTag, high, low), hn::ConcatOdd(kTag, high, low)};
  }

  /// c - a * b.
  static HWY_INLINE V subtract_product(V c, V a, V b) {
#ifdef __wasm_relaxed_simd__
    if constexpr (std::is_same_v<T, float>) return V{wasm_f32x4_relaxed_nmadd(a.raw, b.raw, c.raw)};
    if constexpr (std::is_same_v<T, double>) return V{wasm_f64x2_relaxed_nmadd(a.raw, b.raw, c.raw)};
#endif
    return c - a * b;
  }
};

}  // namespace tw::cpu
