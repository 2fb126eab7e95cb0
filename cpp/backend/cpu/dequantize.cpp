#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/conversions.h"
#include "backend/cpu/simd/vector_math.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

/// For codes of under 8 bits, a word is broadcast and each lane masks out its own code. Wasm cannot shift lanes by
/// different amounts, so a multiplication by a power of two does that, after the conversion to float.
template <int kBits>
HWY_NOINLINE void dequantize_group(const uint32_t* words, int count, float scale, float offset, float* out) {
  const F32 d;
  const Tag<int32_t> integers;
  constexpr int kMask = (1 << kBits) - 1;
  constexpr int kVectorBits = kLanes<float> * kBits;
  for (const uint32_t* end = words + count; words != end; ++words) {
    for (int shift = 0; shift < 32; shift += kVectorBits, out += kLanes<float>) {
      Floats codes;
      if constexpr (kBits == 8) {
        codes = signed_to_floats(
            hn::PromoteTo(integers, hn::LoadU(hn::Rebind<uint8_t, F32>(), reinterpret_cast<const uint8_t*>(words))));
      } else {
        const auto masks =
            hn::Dup128VecFromValues(integers, kMask, kMask << kBits, kMask << 2 * kBits, kMask << 3 * kBits);
        const Floats units =
            hn::Dup128VecFromValues(d, 1, 1.F / (1 << kBits), 1.F / (1 << 2 * kBits), 1.F / (1 << 3 * kBits));
        codes = signed_to_floats(splat(integers, static_cast<int32_t>(*words >> shift)) & masks) * units;
      }
      // Not fused, so that every binary and device gives the same values.
      store<float>(codes * splat(d, scale) + splat(d, offset), out);
    }
  }
}

}  // namespace

void run(const Dequantize& command) {
  const QuantizedMatrix& matrix = command.matrix;
  const int64_t size = matrix.group_size();
  const auto words = static_cast<int>(size * matrix.bits / 32);
  const auto kernel = matrix.bits == 8   ? dequantize_group<8>
                      : matrix.bits == 4 ? dequantize_group<4>
                                         : dequantize_group<2>;
  const uint32_t* codes = matrix.codes.data<uint32_t>();
  float* out = command.out.data<float>();
  visit_float32_storage(matrix.scales.dtype(), [&]<class Stored>(Stored) {
    const Stored* scales = matrix.scales.data<Stored>();
    const Stored* offsets = matrix.offsets.data<Stored>();
    parallel_ranges(matrix.scales.numel(), size, [&](int64_t begin, int64_t end, Scratch&) {
      for (int64_t group = begin; group < end; ++group) {
        kernel(codes + group * words, words, convert<float>(scales[group]), convert<float>(offsets[group]),
               out + group * size);
      }
    });
  });
}

}  // namespace tw::cpu
