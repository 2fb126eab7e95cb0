#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/gemm/micro_kernel.h"

namespace tw::cpu {

double multiply_add_in_registers(int64_t count) {
  const Tag<float> d;
  constexpr int kChains = 2 * kTileRows;
  const auto factor = splat(d, 1 / static_cast<float>(count));
  Vector<float> sums[kChains];
  for (int i = 0; i < kChains; ++i) sums[i] = splat(d, static_cast<float>(i));
  for (auto left = static_cast<int>(count / (kChains * kLanes<float>)); left > 0; --left) {
    for (auto& sum : sums) sum = multiply_add(sum, factor, factor);
  }
  for (int i = 1; i < kChains; ++i) sums[0] = sums[0] + sums[i];
  return hn::GetLane(sums[0]);
}

}  // namespace tw::cpu
