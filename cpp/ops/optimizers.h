// One update of one parameter from its `grad`, in as few passes as its state allows.
#pragma once

#include "ops/operands.h"

namespace tw {

/// `velocity` is needed only with momentum. On the `first` step it is overwritten, not read.
void sgd_step(const Tensor& parameter, const OptionalTensor& velocity, bool first, double lr, double momentum,
              double dampening, double weight_decay, bool nesterov);

/// `step` counts from 1. A `decoupled` decay shrinks the parameter itself, as in AdamW.
void adam_step(const Tensor& parameter, const Tensor& average, const Tensor& average_square, int64_t step, double lr,
               double beta1, double beta2, double eps, double weight_decay, bool decoupled);

}  // namespace tw
