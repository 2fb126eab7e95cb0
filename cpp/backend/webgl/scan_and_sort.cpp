#include "backend/webgl/draw.h"
#include "backend/webgl/kernels.h"
#include "elementwise/term.h"
#include "glsl/sources.h"

namespace tw::webgl {

// A Hillis-Steele scan: each pass doubles the span that every element covers. A pass may read what it overwrites,
// because every draw writes a new texture.
void run(const Scan& command) {
  const auto& [reduction, out] = command;
  if (reduction == Reduction::Prod && is_floating(out.dtype())) return running_product(out);
  const auto combine = [&](Term earlier, Term later) {
    return reduction == Reduction::Sum ? earlier + later : earlier * later;
  };
  for (int64_t distance = 1; distance < out.shape[1]; distance *= 2) {
    const int64_t count = out.shape[1] - distance;
    map(out.slice(1, distance, count), out.dtype(), combine, out.slice(1, 0, count), out.slice(1, distance, count));
  }
}

// A bitonic sort, in the form whose comparisons all point one way, so that a row's length need not be a power of two.
void run(const Sort& command) {
  const auto& [input, descending, out, first, count] = command;
  const int64_t size = out.shape.back();
  run(Iota{out});
  map(out, DType::Int32, [&](Term i) { return fmod(i, size); }, out);
  for (int64_t merged = 2; merged / 2 < size; merged *= 2) {
    for (int64_t distance = merged / 2; distance > 0; distance /= 2) {
      Shader shader(glsl::sort, input.dtype());
      shader.input("keys", input)
          .input("positions", out, DType::Int32)
          .size("SIZE", size)
          .size("DESCENDING", descending);
      shader.value("PARTNER", static_cast<int32_t>(distance == merged / 2 ? merged - 1 : distance));
      draw(shader, out, 64);
    }
  }
}

}  // namespace tw::webgl
