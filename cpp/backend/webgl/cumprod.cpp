#include "backend/webgl/draw.h"
#include "backend/webgl/kernels.h"
#include "glsl/sources.h"

namespace tw::webgl {

// A Hillis-Steele scan. The high radix makes up for the cost of carrying each element as two floats.
void running_product(const View& values) {
  constexpr int64_t kRadix = 8;
  const int64_t size = values.shape[1];
  View source = values;
  for (int64_t distance = 1; distance < size; distance *= kRadix) {
    const bool is_last = distance * kRadix >= size;
    const View target = is_last ? values : View::empty(values.shape + Dims{2}, values.dtype(), Device::WebGl);
    Shader shader(glsl::cumprod, values.dtype());
    shader.define("READS_PAIRS", distance > 1 ? "1" : "0").define("WRITES_PAIRS", is_last ? "0" : "1");
    shader.input("source", source).include(glsl::math);
    shader.size("SIZE", size).size("INNER", values.shape[2]).size("DISTANCE", distance);
    shader.size("RADIX", std::min(kRadix, ceil_div(size, distance)));
    draw(shader, target, 32 * kRadix);
    source = target;
  }
}

}  // namespace tw::webgl
