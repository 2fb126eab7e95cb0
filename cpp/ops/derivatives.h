#pragma once

#include "core/expression.h"

namespace tw {

/// The inputs of a derivative: these two, then those of the function.
inline constexpr int kGradientInput = 0;
inline constexpr int kResultInput = 1;
inline constexpr int kFirstOperandInput = 2;

struct Derivative {
  Expression expression;
  /// Which of the inputs above each input of `expression` is. Those that it does not need are left out.
  std::vector<int> inputs;
};

/// Reverse-mode differentiation of `function` for one of its inputs, as a single expression. So the gradient of a
/// fused op is fused too, and saves only the tensors that it reads.
Derivative differentiate(const Expression& function, int input_count, int input);

}  // namespace tw
