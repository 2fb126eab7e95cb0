#include "backend/webgl/map.h"

#include <bit>

#include "backend/webgl/draw.h"
#include "backend/webgl/kernels.h"
#include "backend/webgl/texels.h"
#include "backend/webgl/texture_storage.h"
#include "backend/webgl/transfer.h"
#include "elementwise/op.h"
#include "glsl/sources.h"

namespace tw::webgl {
namespace {

using Kind = Expression::Step::Kind;

int32_t bits_of(Scalar number, DType compute) {
  if (is_floating(compute)) return std::bit_cast<int32_t>(number.as<float>());
  return compute == DType::Int64 ? narrow_int64(number.as<int64_t>()) : number.as<int32_t>();
}

/// A function for each op that the expression uses, and `evaluate`, which has a line for each step.
std::string expression_source(const Expression& expression, DType compute) {
  const auto is_special = [](const Expression::Step& step) {
    return step.kind == Kind::Apply && (info(step.op).typing == Typing::ToFloating || step.op == Op::pow);
  };
  // Most shaders need none of the special functions, and compile sooner without them.
  const bool needs_special = is_floating(compute) && std::ranges::any_of(expression.steps, is_special);
  std::string functions = concat(glsl::math, needs_special ? glsl::special_functions : "");
  std::string body;
  std::array<bool, kOps.size()> defined{};
  for (int s = 0; s < expression.size(); ++s) {
    const auto& [kind, op, operands] = expression.steps[s];
    body += concat("  V t", s, " = ");
    if (kind == Kind::Input) body += concat("x", operands[0], "(offsets[", operands[0], "], WHOLE_TEXELS == 1);\n");
    if (kind == Kind::Constant) body += concat("from_bits(uvec4(CONSTANT", s, "));\n");
    if (kind != Kind::Apply) continue;

    const auto& [name, arity, typing, code] = info(op);
    body += concat("op_", name, "(t", operands[0]);
    for (int i = 1; i < arity; ++i) body += concat(", t", operands[i]);
    body += ");\n";
    if (!std::exchange(defined[static_cast<int>(op)], true)) {
      functions += concat("V op_", name, "(", std::string_view("V a, V b, V c").substr(0, 5 * arity - 2), ") { return ",
                          code, "; }\n");
    }
  }
  return concat(functions, "V evaluate() {\n", body, "  return t", expression.size() - 1, ";\n}\n");
}

/// With a `fused_cost`, the shader already has a function for the first input.
void draw_map(Shader& shader, const Map& command, std::optional<int64_t> fused_cost) {
  const View& out = command.out;

  // Scalars on the CPU become uniforms, like the constants, and the other inputs are numbered afresh.
  Expression expression = command.expression;
  std::vector<View> textures;
  for (int s = 0; s < expression.size(); ++s) {
    auto& [kind, op, operands] = expression.steps[s];
    if (kind == Kind::Apply) continue;
    if (kind == Kind::Input && command.inputs[operands[0]].device() == Device::WebGl) {
      if (!fused_cost || !textures.empty())
        shader.input({"x", static_cast<int>(textures.size())}, command.inputs[operands[0]]);
      textures.push_back(command.inputs[std::exchange(operands[0], textures.size())]);
      continue;
    }
    const Scalar number =
        kind == Kind::Input ? host_scalar(command.inputs[operands[0]]) : expression.constants[operands[0]];
    shader.value({"CONSTANT", s}, bits_of(number, command.compute));
    expression.steps[s] = {Kind::Constant, {}, {}};
  }

  // A dry run draws nothing, so in one only the version shows that there was an earlier write.
  if (out.numel() < out.storage->count && (TextureStorage::of(out).is_written() || out.storage->version() > 0)) {
    shader.define("KEEPS_PREVIOUS").input("previous", out);
  }
  const std::string_view steps(reinterpret_cast<const char*>(expression.steps.data()),
                               expression.size() * sizeof(Expression::Step));
  const AccessPlan plan(textures, out);
  bool has_whole_texels = true;
  for (size_t i = 0; i < plan.strides.size(); ++i) {
    const View& operand = i < textures.size() ? textures[i] : out;
    has_whole_texels &= has_texels_along(operand.offset, plan.shape, plan.strides[i], plan.shape.size() - 1);
  }
  shader.locate(plan, out).variant("WHOLE_TEXELS", has_whole_texels);
  shader.code(steps, [&] { return expression_source(expression, command.compute); });
  draw(shader, out, int64_t{4} * expression.size() + fused_cost.value_or(0));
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
