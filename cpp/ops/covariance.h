// Covariance and correlation, of variables in rows and observations in columns.
#pragma once

#include "ops/operands.h"

namespace tw {

/// `frequencies` count the observations, and `importances` weigh them.
Tensor cov(const Tensor& input, int64_t correction, const OptionalTensor& frequencies,
           const OptionalTensor& importances);
Tensor corrcoef(const Tensor& input);

}  // namespace tw
