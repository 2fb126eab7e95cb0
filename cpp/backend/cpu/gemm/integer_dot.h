// The integer arithmetic of quantised products.
//
// A block is 32 weights of a row. Its codes are unpacked with shifts and masks alone, which leaves them out of order:
// "plane" j of a vector holds the j-th code of each lane. Activations are stored in the same order, so nothing is
// shuffled in the inner loops.
#pragma once

#include "backend/cpu/simd/vector_math.h"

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

/// Rounds values under 2^22, with ties to even. Adding 1.5 × 2^23 leaves the integer in the low bits, where wasm's own
/// conversion is slow.
HWY_INLINE Vector<int32_t> round_to_integers(Floats values) {
  const Floats magic = splat(F32(), 0x1.8p23F);
  return hn::BitCast(Tag<int32_t>(), values + magic) - hn::BitCast(Tag<int32_t>(), magic);
}

/// Activations share a scale in blocks of this many.
inline constexpr int kQuantizedBlock = 32;

/// How codes of `kCodeBits` bits meet activations that are held in lanes of type `LaneType`.
template <int kCodeBits, class LaneType>
struct IntegerDot {
  using Lane = LaneType;
  static constexpr int kBits = kCodeBits;
  static constexpr int kPlanesPerVector = 8 * sizeof(Lane) / kBits;
  /// The vectors in a block: as it is stored, and once it is unpacked.
  static constexpr int kPackedVectors = kBits / 4;
  static constexpr int kPlanes = kPackedVectors * kPlanesPerVector;

  /// Products of bytes are summed in 16 bits, which hold a block's worth: 16 * 127 * 15 is under 2^15.
  using Sums = Vector<std::conditional_t<sizeof(Lane) == 1, int16_t, int32_t>>;

  HWY_INLINE static Vector<Lane> plane(Vector<uint32_t> words, int index) {
    const Tag<uint16_t> d;
    const auto shifted = index == 0 ? hn::BitCast(d, words) : hn::ShiftRightSame(hn::BitCast(d, words), index * kBits);
    if (sizeof(Lane) == 2 && index == kPlanesPerVector - 1) return hn::BitCast(Tag<Lane>(), shifted);
    return hn::BitCast(Tag<Lane>(), shifted) & splat(Tag<Lane>(), static_cast<Lane>((1 << kBits) - 1));
  }

  /// Adds neighbouring products in pairs.
  HWY_INLINE static Sums multiply(Vector<Lane> activations, Vector<Lane> codes) {
    if constexpr (sizeof(Lane) == 2) {
      return hn::WidenMulPairwiseAdd(Tag<int32_t>(), activations, codes);
    } else {
#ifdef __wasm_relaxed_simd__
      return Sums{wasm_i16x8_relaxed_dot_i8x16_i7x16(activations.raw, codes.raw)};
#endif
    }
  }

  /// One sum for each 32-bit lane.
  HWY_INLINE static Floats to_floats(Sums sums) {
    if constexpr (sizeof(Lane) == 2) {
      return hn::ConvertTo(F32(), sums);
    } else {
      return hn::ConvertTo(F32(), hn::WidenMulPairwiseAdd(Tag<int32_t>(), sums, splat(Tag<int16_t>(), 1)));
    }
  }

  /// Stores a block of activations, given in order as four vectors, in the order of the planes.
  HWY_INLINE static void store_planes(const std::array<Vector<int16_t>, 4>& values, Lane* to) {
    const Tag<Lane> d;
    const auto deinterleave = [&](Vector<Lane> low, Vector<Lane> high) {
      return std::array{hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low)};
    };
    std::array<Vector<Lane>, kPlanes> planes;
    if constexpr (sizeof(Lane) == 1) {
      planes =
          deinterleave(hn::OrderedDemote2To(d, values[0], values[1]), hn::OrderedDemote2To(d, values[2], values[3]));
    } else {
      const auto [even_low, odd_low] = deinterleave(values[0], values[1]);
      const auto [even_high, odd_high] = deinterleave(values[2], values[3]);
      const auto [first, third] = deinterleave(even_low, even_high);
      const auto [second, fourth] = deinterleave(odd_low, odd_high);
      planes =
          kBits == 8 ? std::array{even_low, odd_low, even_high, odd_high} : std::array{first, second, third, fourth};
    }
    for (int i = 0; i < kPlanes; ++i) store<Lane>(planes[i], to + i * kLanes<Lane>);
  }
};

// The relaxed product of bytes is portable only while its second operand is under 128, so 8-bit codes cannot use it.
using EightBitDot = IntegerDot<8, int16_t>;
#ifdef __wasm_relaxed_simd__
using FourBitDot = IntegerDot<4, int8_t>;
#else
using FourBitDot = IntegerDot<4, int16_t>;
#endif

/// A row of activations in 8 bits.
template <class Dot>
struct QuantizedRow {
  typename Dot::Lane* codes;
  float* scales;  ///< For each block.
  float* sums;    ///< Of each block's rounded values, which the weight's offset multiplies.
};

/// Rounds each block of a row to integers from -127 to 127. A block with an infinity or a NaN gets a scale of NaN.
template <class Dot>
HWY_NOINLINE void quantize_row(const float* from, int blocks, const QuantizedRow<Dot>& to) {
  const F32 d;
  const Tag<int32_t> integers;
  constexpr int kVectors = kQuantizedBlock / kLanes<float>;
  for (int block = 0; block < blocks; ++block, from += kQuantizedBlock) {
    Floats largest = zero(d);
    Floats zero_if_finite = zero(d);
    for (int v = 0; v < kVectors; ++v) {
      const Floats x = load(from + v * kLanes<float>);
      largest = at_least(largest, hn::Abs(x));
      zero_if_finite = multiply_add(x, zero(d), zero_if_finite);
    }
    largest = at_least(largest, hn::Reverse(d, largest));
    const float scale =
        hn::GetLane(at_least(largest, hn::Reverse2(d, largest))) / 127 + hn::ReduceSum(d, zero_if_finite);
    const Floats inverse = splat(d, scale >= std::numeric_limits<float>::min() ? 1 / scale : 0);

    const auto rounded = [&](int v) { return round_to_integers(load(from + v * kLanes<float>) * inverse); };
    std::array<Vector<int16_t>, kVectors / 2> values;
    auto total = zero(integers);
    for (int v = 0; v < kVectors; v += 2) {
      values[v / 2] = hn::OrderedDemote2To(Tag<int16_t>(), rounded(v), rounded(v + 1));
      total = total + rounded(v) + rounded(v + 1);
    }
    Dot::store_planes(values, to.codes + block * kQuantizedBlock);
    to.scales[block] = scale;
    to.sums[block] = scale * static_cast<float>(hn::ReduceSum(integers, total));
  }
}

}  // namespace tw::cpu
