// The peak rate of float32 multiply-adds on one core, which the `ceiling` suite compares matmul with.
#include <wasm_simd128.h>

namespace {

constexpr int kLanes = 4;
/// As many independent accumulators as the GEMM micro-kernel has, which hides the latency of each multiply-add.
constexpr int kAccumulators = 10;

v128_t multiply_add(v128_t a, v128_t b, v128_t c) {
#ifdef __wasm_relaxed_simd__
  return wasm_f32x4_relaxed_madd(a, b, c);
#else
  return wasm_f32x4_add(wasm_f32x4_mul(a, b), c);
#endif
}

}  // namespace

/// Does `count` multiply-adds that touch no memory. It returns their sum so that the compiler cannot drop them.
[[clang::export_name("multiply_add_in_registers")]] float multiply_add_in_registers(double count) {
  const v128_t factor = wasm_f32x4_splat(1 / static_cast<float>(count));
  v128_t sums[kAccumulators];
  for (int i = 0; i < kAccumulators; ++i) sums[i] = wasm_f32x4_splat(static_cast<float>(i));
  for (auto left = static_cast<int>(count / (kAccumulators * kLanes)); left > 0; --left) {
    for (auto& sum : sums) sum = multiply_add(sum, factor, factor);
  }
  for (int i = 1; i < kAccumulators; ++i) sums[0] = wasm_f32x4_add(sums[0], sums[i]);
  return wasm_f32x4_extract_lane(sums[0], 0);
}
