#include "backend/webgpu/kernels/kernels.h"
#include "wgsl/sources.h"

namespace tw::webgpu {

void run(const Iota& command) {
  Shader("iota", wgsl::iota, DType::Int32).output("out", command.out).launch_over(command.out.numel());
}

void run(const Random& command) {
  const auto& [seed, draw, out] = command;
  Shader shader("random", wgsl::random, DType::Float32);
  shader.argument("seed_low", static_cast<int32_t>(seed)).argument("seed_high", static_cast<int32_t>(seed >> 32));
  shader.argument("draw_low", static_cast<int32_t>(draw)).argument("draw_high", static_cast<int32_t>(draw >> 32));
  shader.output("out", out).launch_over(out.numel(), 4);
}

}  // namespace tw::webgpu
