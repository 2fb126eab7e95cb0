#pragma once

#include "elementwise/term.h"

namespace tw {

/// The inputs of a derivative: these two, then those of the function.
inline constexpr int kGradientInput = 0;
inline constexpr int kResultInput = 1;
inline constexpr int kFirstOperandInput = 2;

/// Reverse-mode differentiation of `function` for one of its inputs, as a single expression. So the gradient of a
/// fused op is fused too, and saves only the tensors that it reads.
Pruned differentiate(const Expression& function, int input_count, int input);

}  // namespace tw
