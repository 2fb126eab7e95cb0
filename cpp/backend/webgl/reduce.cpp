#include "backend/webgl/draw.h"
#include "backend/webgl/kernels.h"
#include "backend/webgl/texels.h"
#include "glsl/sources.h"

namespace tw::webgl {

// A long loop in a few fragments would leave the GPU idle, so each pass shortens the dimension by a fixed factor.
void run(const Reduce& command) {
  const auto& [reduction, input, out] = command;
  const int64_t size = input.shape[1];
  const int64_t inner = input.shape[2];
  const int64_t chunk = std::min<int64_t>(size, inner == 1 ? 256 : 64);
  const int64_t chunks = ceil_div(size, chunk);
  const View partial = chunks > 1 ? View::empty(input.shape.with(1, chunks), out.dtype(), Device::WebGl) : out;

  Shader shader(glsl::reduce, out.dtype());
  shader.define("COMBINE", combiner(reduction)).input("source", input);
  shader.size("SIZE", size).size("INNER", inner).size("CHUNK", chunk).size("CHUNKS", chunks);
  shader.variant("ALONG_ROWS", inner == 1).variant("WHOLE_TEXELS", has_texels_along(input, inner == 1 ? 1 : 2));
  draw(shader, partial, 16 * chunk);
  if (chunks > 1) run(Reduce{reduction, partial, out});
}

}  // namespace tw::webgl
