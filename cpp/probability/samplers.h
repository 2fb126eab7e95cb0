// Samplers with parameters for each element. Like those of ops/distributions.h, they run a fixed number of rounds, so
// they take the same draws on every device, and never wait for one. Their callers check the parameters.
#pragma once

#include "ops/operands.h"

namespace tw {

/// Gamma numbers of unit rate. Their gradient is that of implicit reparameterisation.
Tensor standard_gamma(const Tensor& concentration);
/// Points of the simplex along the last dimension, from normalised gamma numbers and with their gradients.
Tensor dirichlet(const Tensor& concentration);
/// The operands have one shape and dtype.
Tensor binomial(const Tensor& trials, const Tensor& probability);

}  // namespace tw
