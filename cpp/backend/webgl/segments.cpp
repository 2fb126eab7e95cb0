// The kernels of sparse tensors.
#include <bit>

#include "backend/webgl/draw.h"
#include "backend/webgl/kernels.h"
#include "core/backend.h"
#include "glsl/sources.h"

namespace tw::webgl {

void run(const ReduceSegments& command) {
  const auto& [reduction, source, starts, picks, weights, places, out] = command;
  const int64_t segments = starts.numel() - 1;
  Shader shader(glsl::segments, out.dtype());
  shader.define("COMBINE", combiner(reduction)).define("EMPTY", reduction == Reduction::Prod ? "1" : "0");
  shader.input("source", source).input("starts", starts, DType::Int32);
  shader.size("WIDTH", out.shape[1]).size("SEGMENTS", segments);
  if (picks) shader.define("PICKS").input("picks", picks, DType::Int32);
  if (weights) shader.define("WEIGHTS").input("weights", weights);
  if (places) {
    shader.define("PLACES").input("places", places, DType::Int32);
    shader.size("SEARCH_STEPS", std::bit_width(static_cast<uint64_t>(segments)));
  }
  draw(shader, out, 32 * capabilities(Device::WebGl).max_segment_length);
}

// As in a reduction, long rows are cut up so that no fragment loops for long.
void run(const SampledProduct& command) {
  const auto& [a, b, a_rows, b_rows, out] = command;
  const int64_t chunk = std::clamp<int64_t>(a.shape[1], 1, 512);
  const int64_t chunks = std::max<int64_t>(ceil_div(a.shape[1], chunk), 1);
  const View partial = chunks > 1 ? View::empty({out.numel(), chunks, 1}, out.dtype(), Device::WebGl) : out;

  Shader shader(glsl::sampled_product, out.dtype());
  shader.input("left", a).input("right", b);
  shader.input("left_rows", a_rows, DType::Int32).input("right_rows", b_rows, DType::Int32);
  draw(shader.size("WIDTH", a.shape[1]).size("CHUNK", chunk).size("CHUNKS", chunks), partial, 32 * chunk);
  if (chunks > 1) run(Reduce{Reduction::Sum, partial, out.unsqueeze(1)});
}

}  // namespace tw::webgl
