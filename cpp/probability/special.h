// The special functions that are formulas of the primitives, or that take more than their operands.
#pragma once

#include "ops/pointwise.h"

namespace tw {

/// The `order`th derivative of digamma.
Tensor polygamma(const Tensor& input, int64_t order, Into into);
/// The logarithm of the multivariate gamma function.
Tensor mvlgamma(const Tensor& input, int64_t dimension);
/// -x log(x), which is minus infinity below 0.
Tensor entr(const Tensor& input);
Tensor log_ndtr(const Tensor& input);

/// x log(1 + y), or zero where x is zero.
Term times_log1p(Term x, Term y);
Tensor xlog1py(const Operand& input, const Operand& other);

}  // namespace tw
