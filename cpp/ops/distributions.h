// Distributions that are made from the uniform and normal numbers of random.h. None branches on the values that it
// draws, so each takes the same draws on every device, and runs without waiting for one.
#pragma once

#include "ops/pointwise.h"

namespace tw {

/// Half of the spacing of `rand`'s values.
double half_step(const Tensor& tensor);
/// A unit exponential. It is never 0, since callers go on to divide by it or take its logarithm.
Term waiting_time(Term uniform, double smallest);
/// Accurate enough for a rejection test, at any rate. `excess` is k - rate.
Term poisson_log_probability(Term k, Term rate, Term excess);

/// Normal numbers with a mean and a deviation for each element. One of the two must be a tensor.
Tensor normal(const Operand& mean, const Operand& std);
Tensor poisson(const Tensor& rates);

Tensor exponential_(const Tensor& self, double rate);
Tensor log_normal_(const Tensor& self, double mean, double std);
Tensor cauchy_(const Tensor& self, double median, double sigma);
/// The number of trials up to and including the first success.
Tensor geometric_(const Tensor& self, double p);

}  // namespace tw
