// Updates of parameters from their `grad`, with one pass for each tensor that is written.
//
// Counts and numeric options are float64 tensors on the CPU, 0-d unless noted, and nothing here reads their values. So
// a recorded step stays right as they change. An option that is left undefined is zero, and costs nothing.
#pragma once

#include "ops/operands.h"

namespace tw {

/// Parameters that share options. Those with no gradient are skipped.
struct ParameterGroup {
  Tensors parameters;
  /// For each parameter, the running values that its optimiser names. Those not in use are undefined.
  std::vector<std::vector<OptionalTensor>> states;
  /// A vector of how many updates each parameter's state has had.
  Tensor steps;
};

/// The state is the velocity.
void sgd_step(const ParameterGroup& group, const Tensor& lr, const OptionalTensor& momentum, const Tensor& dampening,
              const OptionalTensor& weight_decay, bool nesterov, bool maximize);

/// The state is the mean gradient, its mean square and, for `amsgrad`, the largest mean square so far.
/// A `decoupled` decay shrinks the parameter itself, as in AdamW.
void adam_step(const ParameterGroup& group, const Tensor& lr, const Tensor& beta1, const Tensor& beta2,
               const Tensor& eps, const OptionalTensor& weight_decay, bool decoupled, bool amsgrad, bool maximize);

/// The state is the gradient's mean square, the velocity and, if `centered`, the mean gradient.
void rmsprop_step(const ParameterGroup& group, const Tensor& lr, const Tensor& alpha, const Tensor& eps,
                  const OptionalTensor& weight_decay, const OptionalTensor& momentum, bool centered, bool maximize);

/// The state is the gradient's mean square, and the update's.
void adadelta_step(const ParameterGroup& group, const Tensor& lr, const Tensor& rho, const Tensor& eps,
                   const OptionalTensor& weight_decay, bool maximize);

/// The state is the sum of the gradient's squares.
void adagrad_step(const ParameterGroup& group, const Tensor& lr, const Tensor& lr_decay, const Tensor& eps,
                  const OptionalTensor& weight_decay, bool maximize);

/// The state is the mean gradient, and a decaying maximum of its size.
void adamax_step(const ParameterGroup& group, const Tensor& lr, const Tensor& beta1, const Tensor& beta2,
                 const Tensor& eps, const OptionalTensor& weight_decay, bool maximize);

/// The state is the mean gradient, its mean square, and the product of the momenta so far, which is a 0-d float64
/// tensor on the CPU.
void nadam_step(const ParameterGroup& group, const Tensor& lr, const Tensor& beta1, const Tensor& beta2,
                const Tensor& eps, const OptionalTensor& weight_decay, const Tensor& momentum_decay, bool decoupled,
                bool maximize);

/// The state is the mean gradient and its mean square.
void radam_step(const ParameterGroup& group, const Tensor& lr, const Tensor& beta1, const Tensor& beta2,
                const Tensor& eps, const OptionalTensor& weight_decay, bool decoupled, bool maximize);

/// The state is the mean gradient. The parameters are matrices, and `coefficients` are those of the three terms of each
/// Newton-Schulz iteration.
void muon_step(const ParameterGroup& group, const Tensor& lr, const OptionalTensor& weight_decay,
               const OptionalTensor& momentum, const Tensor& eps, const Tensors& coefficients, int64_t iterations,
               bool nesterov, bool matches_adamw);

/// Scales the gradients so that their joint norm is at most `max_norm`, and gives the norm that they had.
Tensor clip_grad_norm(const Tensors& parameters, double max_norm, double norm_type, bool error_if_nonfinite);
void clip_grad_value(const Tensors& parameters, double limit);

}  // namespace tw
