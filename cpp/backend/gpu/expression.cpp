#include "backend/gpu/expression.h"

#include <bit>
#include <utility>

#include "backend/gpu/narrowing.h"
#include "elementwise/op.h"

namespace tw::gpu {
namespace {

using StepKind = Expression::Step::Kind;

int32_t uniform_bits(Scalar number, DType compute, Device device) {
  if (is_floating(compute)) return std::bit_cast<int32_t>(number.as<float>());
  return compute == DType::Int64 ? narrow_int64(number.as<int64_t>(), device) : number.as<int32_t>();
}

}  // namespace

ShaderExpression::ShaderExpression(const Map& command)
    : steps(command.expression.steps), is_floating_point(is_floating(command.compute)) {
  const Device device = command.out.device();
  inputs.reserve(command.inputs.size());
  for (int s = 0; s < std::ssize(steps); ++s) {
    auto& [kind, op, operands] = steps[s];
    if (kind == StepKind::Apply) continue;
    if (kind == StepKind::Input && command.inputs[operands[0]].device() == device) {
      inputs.push_back(command.inputs[std::exchange(operands[0], inputs.size())]);
      continue;
    }
    const Scalar number =
        kind == StepKind::Input ? host_scalar(command.inputs[operands[0]]) : command.expression.constants[operands[0]];
    constants.push_back({s, uniform_bits(number, command.compute, device)});
    steps[s] = {StepKind::Constant, {}, {}};
  }
}

bool ShaderExpression::needs_special_functions() const {
  return std::ranges::any_of(steps, [](const Expression::Step& step) {
    return step.kind == StepKind::Apply && (info(step.op).typing == Typing::ToFloating || step.op == Op::pow);
  });
}

bool ShaderExpression::needs_higher_functions() const {
  return std::ranges::any_of(
      steps, [](const Expression::Step& step) { return step.kind == StepKind::Apply && step.op >= Op::lgamma; });
}

std::string ShaderExpression::functions(const Syntax& syntax) const {
  std::string text;
  std::array<bool, kOps.size()> defined{};
  for (const auto& [kind, op, operands] : steps) {
    if (kind != StepKind::Apply || std::exchange(defined[static_cast<int>(op)], true)) continue;
    text += syntax.function(concat("op_", info(op).name), info(op).arity, info(op).shader);
  }
  return text;
}

std::string ShaderExpression::body(const Syntax& syntax) const {
  std::string text;
  for (int s = 0; s < std::ssize(steps); ++s) {
    const auto& [kind, op, operands] = steps[s];
    text += concat("  ", syntax.local, " t", s, " = ");
    if (kind == StepKind::Input) text += syntax.input(operands[0]);
    if (kind == StepKind::Constant) text += syntax.constant(s);
    if (kind == StepKind::Apply) {
      std::string call = concat("op_", info(op).name, "(t", operands[0]);
      for (int i = 1; i < info(op).arity; ++i) call += concat(", t", operands[i]);
      const bool is_associative = op == Op::add || op == Op::sub || op == Op::mul;
      const bool is_last = s + 1 == std::ssize(steps);
      text += concat(is_floating_point && is_associative && !is_last ? syntax.barrier : "", "(", call, "))");
    }
    text += ";\n";
  }
  return concat(text, "  return t", steps.size() - 1, ";\n");
}

}  // namespace tw::gpu
