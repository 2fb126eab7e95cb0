#include "lowering/fourier.h"

#include <bit>

#include "backend/webgl/draw.h"
#include "backend/webgl/kernels.h"
#include "core/backend.h"
#include "glsl/sources.h"

namespace tw::webgl {
namespace {

/// What a stage and a modulation have in common.
Shader complex_shader(std::string_view main, bool inverse, double scale, const View& input) {
  View source = input;
  // A complex number must not straddle two texels.
  if (input.offset % 2 == 1) copy(input, source = View::empty(input.shape, input.dtype(), input.device()));
  Shader shader(main, input.dtype());
  shader.include(glsl::complex_pairs).input("source", source);
  shader.value("INVERSE", inverse).value("SCALE", std::bit_cast<int32_t>(static_cast<float>(scale)));
  return shader;
}

void draw_stage(const FourierStage& stage) {
  Shader shader = complex_shader(glsl::fourier_stage, stage.inverse, stage.scale, stage.input);
  shader.input("roots", stage.roots).input("twiddles", stage.twiddles ? stage.twiddles : stage.roots);
  shader.size("RADIX", stage.radix).size("REST", stage.rest).size("INNER", stage.inner);
  draw(shader, stage.out, 32 * stage.radix);
}

void draw_modulation(const Modulation& modulation) {
  const auto& [mode, inverse, scale, input, factors, out] = modulation;
  Shader shader = complex_shader(glsl::modulation, inverse, scale, input);
  shader.input("factors", factors).size("MODE", static_cast<int>(mode));
  shader.size("SOURCE_SIZE", input.shape[1]).size("SIZE", out.shape[1]).size("INNER", out.shape[2]);
  draw(shader, out, 64);
}

}  // namespace

// A result takes as many fetches as the radix, so a larger one would save draws only by doing more work.
void run(const Fourier& command) { FourierLowering{draw_stage, draw_modulation, 16}(command); }

}  // namespace tw::webgl
