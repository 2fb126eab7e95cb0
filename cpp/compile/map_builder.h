#pragma once

#include <functional>

#include "core/commands.h"

namespace tw::compile {

/// Builds a `Map` from pieces of others. Each method returns the step that holds its result.
class MapBuilder {
 public:
  using Step = uint8_t;

  MapBuilder(DType compute, View out) : map_{.compute = compute, .out = std::move(out)} {}

  /// A view that is given twice is read once.
  Step input(const View& view);
  Step constant(Scalar value);
  Step apply(Op op, Step a, Step b = 0, Step c = 0);
  /// Copies an expression, with `step_for` in place of each of its inputs. Gives the copy of each of its steps.
  std::vector<Step> splice(const Expression& expression, const std::function<Step(int input)>& step_for);

  /// The command that computes `result`, with unused steps and inputs removed.
  Map finish(Step result) const;

 private:
  Step add(Expression::Step step);

  Map map_;
};

}  // namespace tw::compile
