// The elementwise formulas of tw.distributions: densities, moments, entropies and divergences.
#pragma once

#include "ops/operands.h"

namespace tw {

/// Evaluates the formula of this name, such as "Normal.logProb", in one pass. Its operands are the distribution's
/// parameters, and then the value or the other distribution's parameters.
Tensor closed_form(std::string_view name, const std::vector<Operand>& operands);

}  // namespace tw
