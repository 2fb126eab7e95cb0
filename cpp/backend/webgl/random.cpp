#include "backend/webgl/draw.h"
#include "backend/webgl/kernels.h"
#include "glsl/sources.h"

namespace tw::webgl {

void run(const Iota& command) {
  Shader shader(glsl::iota, DType::Int32);
  draw(shader, command.out);
}

void run(const Random& command) {
  Shader shader(glsl::random, DType::Float32);
  shader.value("SEED_LOW", static_cast<int32_t>(command.seed))
      .value("SEED_HIGH", static_cast<int32_t>(command.seed >> 32))
      .value("DRAW_LOW", static_cast<int32_t>(command.draw))
      .value("DRAW_HIGH", static_cast<int32_t>(command.draw >> 32));
  draw(shader, command.out, 200);
}

}  // namespace tw::webgl
