#include "backend/webgl/draw.h"
#include "backend/webgl/kernels.h"
#include "backend/webgl/texels.h"
#include "glsl/sources.h"

namespace tw::webgl {

// As in `Reduce`, each pass shortens the dimension by a fixed factor. Later passes merge the moments of earlier ones.
void run(const Moments& command) {
  const auto& [centred, scales_up, input, out] = command;
  const int64_t total = input.shape[1];
  const int64_t inner = input.shape[2];
  View source = input;
  for (int64_t span = 1; source.storage != out.storage;) {
    const int64_t size = source.shape[1];
    const int64_t chunk = std::min<int64_t>(size, span == 1 && inner == 1 ? 256 : 64);
    const int64_t chunks = ceil_div(size, chunk);
    const Dims shape{input.shape[0], chunks, inner, Moments::kFields};
    const View partial = chunks > 1 ? View::empty(shape, out.dtype(), Device::WebGl) : out;

    Shader shader(glsl::moments, out.dtype());
    shader.define("CENTRED", centred ? "1" : "0").define("MERGES", span > 1 ? "1" : "0").input("source", source);
    shader.include(glsl::math);
    shader.size("SIZE", size).size("INNER", inner).size("CHUNK", chunk).size("CHUNKS", chunks);
    shader.size("SPAN", span).size("TOTAL", total).size("SCALES_UP", scales_up);
    shader.size("LARGEST_SHIFT", Moments::kLargestShift);
    shader.variant("WHOLE_TEXELS", span == 1 && inner == 1 && has_texels_along(source, 1));
    draw(shader, partial, 16 * chunk);
    source = partial;
    span *= chunk;
  }
}

}  // namespace tw::webgl
