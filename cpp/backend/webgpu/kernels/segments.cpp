// The kernels of sparse tensors.
#include "backend/webgpu/kernels/kernels.h"
#include "backend/webgpu/kernels/teams.h"
#include "elementwise/term.h"

namespace tw::webgpu {

void run(const ReduceSegments& command) {
  const auto& [reduction, source, starts, picks, weights, places, out] = command;
  const int64_t segments = starts.numel() - 1;
  if (segments < out.shape[0]) fill(out, reduction == Reduction::Prod ? 1 : 0);
  Shader shader("segments", wgsl::segments, out.dtype());
  shader.include(wgsl::reduction).constant("REDUCTION", static_cast<int>(reduction));
  shader.input("source", source).input("starts", starts, DType::Int32).optional_input("weights", weights, 1);
  shader.optional_input("picks", picks, 0, DType::Int32).constant("HAS_PICKS", static_cast<bool>(picks));
  shader.optional_input("places", places, 0, DType::Int32).constant("HAS_PLACES", static_cast<bool>(places));
  shader.argument("width", out.shape[1]).output("out", out).launch_over(segments * out.shape[1]);
}

void run(const SampledProduct& command) {
  const auto& [a, b, a_rows, b_rows, out] = command;
  Shader shader("sampled_product", wgsl::sampled_product, out.dtype());
  shader.input("left", a).input("left_rows", a_rows, DType::Int32);
  shader.input("right", b).input("right_rows", b_rows, DType::Int32);
  Teams({out.numel(), a.shape[1], 1}).launch(shader.output("out", out));
}

}  // namespace tw::webgpu
