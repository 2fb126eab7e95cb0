#include "elementwise/term.h"

namespace tw {

using Kind = Expression::Step::Kind;

Term Term::add_step(Expression& expression, Expression::Step step) {
  check(expression.size() <= UINT8_MAX, kInternalError, "an elementwise expression has too many steps");
  expression.steps.push_back(step);
  return {expression, static_cast<uint8_t>(expression.size() - 1)};
}

Term Term::input(Expression& expression, size_t index) {
  return add_step(expression, {Kind::Input, {}, {static_cast<uint8_t>(index)}});
}

Term Term::constant(Scalar value) const {
  expression_->constants.push_back(value);
  const auto index = static_cast<uint8_t>(expression_->constants.size() - 1);
  return add_step(*expression_, {Kind::Constant, {}, {index}});
}

std::vector<Term> Term::replay(const Expression& function, std::span<const Term> arguments) {
  const Term& any = arguments.front();
  std::vector<Term> terms;
  for (const auto& [kind, op, operands] : function.steps) {
    if (kind == Kind::Input) terms.push_back(arguments[operands[0]]);
    if (kind == Kind::Constant) terms.push_back(any.constant(function.constants[operands[0]]));
    if (kind == Kind::Apply) {
      terms.push_back(apply(op, terms[operands[0]], terms[operands[1]], terms[operands[2]]));
    }
  }
  return terms;
}

void fill(const View& out, Scalar value) {
  const Scalar exact = out.dtype() == DType::Bool ? Scalar(value.as<bool>()) : value;
  Expression constant{.steps = {{Kind::Constant, {}, {}}}, .constants = {exact}};
  dispatch(Map{std::move(constant), compute_type(out.dtype()), {}, out});
}

Pruned prune(const Expression& full) {
  std::vector<bool> needed(full.size());
  needed.back() = true;
  for (int s = full.size() - 1; s >= 0; --s) {
    const auto& [kind, op, operands] = full.steps[s];
    for (int i = 0; needed[s] && kind == Kind::Apply && i < info(op).arity; ++i) needed[operands[i]] = true;
  }

  Pruned pruned;
  auto& [steps, constants] = pruned.expression;
  std::vector<uint8_t> moved(full.size());
  for (int s = 0; s < full.size(); ++s) {
    if (!needed[s]) continue;
    auto [kind, op, operands] = full.steps[s];
    if (kind == Kind::Apply) {
      for (uint8_t& operand : operands) operand = moved[operand];
    } else if (kind == Kind::Input) {
      pruned.inputs.push_back(std::exchange(operands[0], pruned.inputs.size()));
    } else {
      constants.push_back(full.constants[std::exchange(operands[0], constants.size())]);
    }
    moved[s] = steps.size();
    steps.push_back({kind, op, operands});
  }
  return pruned;
}

}  // namespace tw
