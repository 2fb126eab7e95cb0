// Elementwise work: the `Map` command, and the epilogue of a product.
#include "backend/gpu/expression.h"
#include "backend/webgpu/kernels/kernels.h"
#include "lowering/decompose.h"
#include "wgsl/sources.h"

namespace tw::webgpu {
namespace {

constexpr gpu::Syntax kWgslSyntax{
    .local = "let",
    // NVIDIA's compiler turns (a * b) * a into (a * a) * b, which overflows sooner.
    .barrier = "no_reassociation",
    .input = [](int index) { return concat("v", index); },
    .constant = [](int step) { return concat("bitcast<V>(args.constant", step, ")"); },
    .function =
        [](std::string_view name, int arity, std::string_view value) {
          const std::string_view parameters = std::string_view("a: V, b: V, c: V").substr(0, 6 * arity - 2);
          return concat("fn ", name, "(", parameters, ") -> V { return ", value, "; }\n");
        },
};

/// `evaluate`, which is the expression of one element, and `finish`. The output and the stored inputs, in that order,
/// are located three at a time.
std::string finish_source(const gpu::ShaderExpression& expression, bool is_epilogue) {
  const int inputs = static_cast<int>(expression.inputs.size());
  const int operands = is_epilogue ? inputs : inputs + 1;
  const auto offsets = [&](int operand) {
    return concat("at", operand / 3, "[", operand % 3, "]",
                  is_epilogue ? concat(" + columns * args.column_stride", operand) : "");
  };
  std::string statements;
  for (int group = 0; 3 * group < operands; ++group) {
    statements += concat("  let at", group, " = locate4(args.lines", group, ", lines);\n");
  }
  std::string parameters;
  std::string arguments;
  for (int i = 0; i < inputs; ++i) {
    const std::string load = concat("x", i, "_at(", offsets(is_epilogue ? i : i + 1), ")");
    statements += concat("  let v", i, " = ", is_epilogue && i == 0 ? "products" : load, ";\n");
    parameters += concat("v", i, ": V, ");
    arguments += concat("v", i, "[lane], ");
  }
  return concat(
      expression.functions(kWgslSyntax), "fn evaluate(", parameters, ") -> V {\n", expression.body(kWgslSyntax), "}\n",
      gpu::fill_template(wgsl::finish, {{"$loads", statements}, {"$arguments", arguments}, {"$out", offsets(0)}}));
}

/// In an epilogue the first input is the product, which is not stored, and the last dimension is the columns.
void add_finish(Shader& shader, const Map& command, const Dims& order, bool is_epilogue) {
  gpu::ShaderExpression expression(command);
  shader.include(wgsl::math);
  if (is_floating(command.compute) && expression.needs_special_functions()) shader.include(wgsl::special_functions);
  if (expression.needs_higher_functions()) {
    shader.include(wgsl::gaussian_functions).include(wgsl::bessel_functions).include(wgsl::gamma_functions);
  }
  for (const auto& [step, bits] : expression.constants) shader.argument({"constant", step}, bits);

  const auto ordered = [&](const Dims& dims) {
    Dims lines;
    for (const int64_t d : order) lines.push_back(dims[d]);
    return lines;
  };
  const int first_stored = is_epilogue ? 1 : 0;
  const int operands = static_cast<int>(expression.inputs.size()) + 1 - first_stored;
  const auto operand = [&](int i) -> const View& {
    return i == 0 ? command.out : expression.inputs[i - 1 + first_stored];
  };
  shader.output("out", command.out);
  for (int i = 0; i < operands; ++i) {
    if (i > 0) shader.input({"x", i - 1 + first_stored}, operand(i));
    if (is_epilogue) shader.argument({"column_stride", i}, operand(i).strides.back());
    if (i % 3 != 0) continue;
    const auto strides = [&](int later) { return ordered(operand(i + later < operands ? i + later : i).strides); };
    shader.axes({"lines", i / 3}, ordered(command.out.shape), {strides(0), strides(1), strides(2)});
  }
  const std::string key(expression.key());
  shader.code(key,
              [expression = std::move(expression), is_epilogue] { return finish_source(expression, is_epilogue); });
}

}  // namespace

void run(const Map& command) {
  Shader shader("map", wgsl::map, command.compute);
  add_finish(shader, command, command.out.memory_order(), false);
  shader.constant("IS_PACKED", is_packed(command.out.dtype())).launch_over(command.out.numel(), 4);
}

void add_epilogue(Shader& shader, const Epilogue& epilogue, const View& out) {
  add_finish(shader, epilogue_as_map(epilogue, out, out), Dims::iota(out.rank() - 1), true);
}

}  // namespace tw::webgpu
