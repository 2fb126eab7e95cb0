#include "backend/webgl/map.h"

#include "backend/gpu/expression.h"
#include "backend/webgl/draw.h"
#include "backend/webgl/kernels.h"
#include "backend/webgl/texels.h"
#include "backend/webgl/texture_storage.h"
#include "glsl/sources.h"

namespace tw::webgl {
namespace {

constexpr gpu::Syntax kGlslSyntax{
    .local = "V",
    // With `no_reassociation` here, NVIDIA's GLSL compiler gets complex division wrong, which has both a - b and b - a.
    .barrier = "",
    .input = [](int index) { return concat("x", index, "(offsets[", index, "], WHOLE_TEXELS == 1)"); },
    .constant = [](int step) { return concat("from_bits(uvec4(CONSTANT", step, "))"); },
    .function =
        [](std::string_view name, int arity, std::string_view value) {
          const std::string_view parameters = std::string_view("V a, V b, V c").substr(0, 5 * arity - 2);
          return concat("V ", name, "(", parameters, ") { return ", value, "; }\n");
        },
};

std::string expression_source(const gpu::ShaderExpression& expression, DType compute) {
  std::string helpers(glsl::math);
  if (is_floating(compute) && expression.needs_special_functions()) helpers += glsl::special_functions;
  if (expression.needs_higher_functions()) {
    helpers += concat(glsl::gaussian_functions, glsl::bessel_functions, glsl::gamma_functions);
  }
  return concat(helpers, expression.functions(kGlslSyntax), "V evaluate() {\n", expression.body(kGlslSyntax), "}\n");
}

/// With a `fused_cost`, the shader already has a function for the first input.
void draw_map(Shader& shader, const Map& command, std::optional<int64_t> fused_cost) {
  const View& out = command.out;
  const gpu::ShaderExpression expression(command);
  const std::vector<View>& textures = expression.inputs;
  for (int i = fused_cost ? 1 : 0; i < std::ssize(textures); ++i) shader.input({"x", i}, textures[i]);
  for (const auto& [step, bits] : expression.constants) shader.value({"CONSTANT", step}, bits);

  // A dry run draws nothing, so in one only the version shows that there was an earlier write.
  if (out.numel() < out.storage->count && (TextureStorage::of(out).is_written() || out.storage->version() > 0)) {
    shader.define("KEEPS_PREVIOUS").input("previous", out);
  }
  const AccessPlan plan(textures, out);
  bool has_whole_texels = true;
  for (size_t i = 0; i < plan.strides.size(); ++i) {
    const View& operand = i < textures.size() ? textures[i] : out;
    has_whole_texels &= has_texels_along(operand.offset, plan.shape, plan.strides[i], plan.shape.size() - 1);
  }
  shader.locate(plan, out).variant("WHOLE_TEXELS", has_whole_texels);
  shader.code(expression.key(), [&] { return expression_source(expression, command.compute); });
  // A higher function may loop over dozens of terms.
  const int64_t step_cost = expression.needs_higher_functions() ? 256 : 4;
  draw(shader, out, step_cost * std::ssize(expression.steps) + fused_cost.value_or(0));
}

}  // namespace

void run(const Map& command) {
  Shader shader(glsl::map, command.compute);
  draw_map(shader, command, std::nullopt);
}

void draw_fused(Shader& shader, std::string_view source, int64_t fragment_cost, const Map& command) {
  draw_map(shader.include(source).include(glsl::fused_input), command, fragment_cost);
}

}  // namespace tw::webgl
