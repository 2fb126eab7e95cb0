#include "compile/map_builder.h"

#include "elementwise/term.h"

namespace tw::compile {

using Kind = Expression::Step::Kind;

MapBuilder::Step MapBuilder::add(Expression::Step step) {
  map_.expression.steps.push_back(step);
  return map_.expression.size() - 1;
}

MapBuilder::Step MapBuilder::input(const View& view) {
  for (int s = 0; s < map_.expression.size(); ++s) {
    const Expression::Step& step = map_.expression.steps[s];
    if (step.kind == Kind::Input && map_.inputs[step.operands[0]].same_elements(view)) return s;
  }
  map_.inputs.push_back(view);
  return add({Kind::Input, {}, {static_cast<Step>(map_.inputs.size() - 1)}});
}

MapBuilder::Step MapBuilder::constant(Scalar value) {
  map_.expression.constants.push_back(value);
  return add({Kind::Constant, {}, {static_cast<Step>(map_.expression.constants.size() - 1)}});
}

MapBuilder::Step MapBuilder::apply(Op op, Step a, Step b, Step c) { return add({Kind::Apply, op, {a, b, c}}); }

std::vector<MapBuilder::Step> MapBuilder::splice(const Expression& expression,
                                                 const std::function<Step(int)>& step_for) {
  std::vector<Step> copies;
  for (const auto& [kind, op, operands] : expression.steps) {
    if (kind == Kind::Input) copies.push_back(step_for(operands[0]));
    if (kind == Kind::Constant) copies.push_back(constant(expression.constants[operands[0]]));
    if (kind == Kind::Apply) copies.push_back(apply(op, copies[operands[0]], copies[operands[1]], copies[operands[2]]));
  }
  return copies;
}

Map MapBuilder::finish(Step result) const {
  Expression whole = map_.expression;
  whole.steps.resize(result + 1);
  auto [expression, inputs] = prune(whole);
  Map map{std::move(expression), map_.compute, {}, map_.out};
  for (const int input : inputs) map.inputs.push_back(map_.inputs[input]);
  return map;
}

}  // namespace tw::compile
