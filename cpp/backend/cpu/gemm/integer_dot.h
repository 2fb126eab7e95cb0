// The integer arithmetic of quantised products.
//
// A block is 32 weights of a row, or 16. Its codes are unpacked with shifts and masks alone, which leaves them out of
// order: "plane" j of a vector holds the j-th code of each lane. Activations are stored in the same order, so nothing
// is shuffled in the inner loops.
#pragma once

#include "backend/cpu/simd/conversions.h"
#include "backend/cpu/simd/vector_math.h"

namespace tw::cpu {

/// How codes of `kCodeBits` bits meet activations that are held in lanes of type `LaneType`, and that share a scale in
/// blocks of `kBlockSize`.
template <int kCodeBits, class LaneType, int kBlockSize = 32>
struct IntegerDot {
  using Lane = LaneType;
  static constexpr int kBits = kCodeBits;
  static constexpr int kBlock = kBlockSize;
  static constexpr int kPlanesPerVector = 8 * sizeof(Lane) / kBits;
  /// The vectors in a block: as it is stored, and once it is unpacked.
  static constexpr int kPackedVectors = kBlock * kBits / 128;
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
      return dot_with_seven_bits(activations, codes);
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

  /// Stores a block of activations, given in order as vectors, in the order of the planes.
  HWY_INLINE static void store_planes(const std::array<Vector<int16_t>, kBlock / 8>& values, Lane* to) {
    const Tag<Lane> d;
    const auto deinterleave = [&](Vector<Lane> low, Vector<Lane> high) {
      return std::array{hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low)};
    };
    std::array<Vector<Lane>, kPlanes> planes;
    if constexpr (sizeof(Lane) == 1) {
      planes =
          deinterleave(hn::OrderedDemote2To(d, values[0], values[1]), hn::OrderedDemote2To(d, values[2], values[3]));
    } else if constexpr (kPlanes == 2) {
      planes = deinterleave(values[0], values[1]);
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
/// For the groups of 16 in GGUF's Q6_K.
using ShortEightBitDot = IntegerDot<8, int16_t, 16>;
using FourBitDot = IntegerDot<4, std::conditional_t<kHasByteDot, int8_t, int16_t>>;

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
  constexpr int kVectors = Dot::kBlock / kLanes<float>;
  for (int block = 0; block < blocks; ++block, from += Dot::kBlock) {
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
    Dot::store_planes(values, to.codes + block * Dot::kBlock);
    to.scales[block] = scale;
    to.sums[block] = scale * static_cast<float>(hn::ReduceSum(integers, total));
  }
}

}  // namespace tw::cpu
