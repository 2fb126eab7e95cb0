#include "nn/optimizers.h"

#include <cmath>
#include <functional>
#include <span>

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/products.h"
#include "ops/rearranging.h"
#include "ops/statistics.h"
#include "ops/views.h"

namespace tw {
namespace {

using State = std::vector<OptionalTensor>;

/// One pass that writes a tensor. Each tensor that its formula asks for becomes an input, and no other is read.
class Pass {
 public:
  explicit Pass(const Tensor& out) : out_(out.view()) {}

  Term operator()(const Tensor& tensor) {
    const auto known = std::ranges::find_if(terms_, [&](const auto& entry) { return entry.first.is(tensor); });
    if (known != terms_.end()) return known->second;
    inputs_.push_back(apart_from(tensor.view(), out_).expand(out_.shape));
    return terms_.emplace_back(tensor, Term::input(expression_, inputs_.size() - 1)).second;
  }

  /// Unlike `pointwise`, this stays in the dtype of a 0-d parameter when an option is float64.
  void write(Term value) {
    value.finish();
    dispatch(Map{std::move(expression_), compute_type(out_.dtype()), std::move(inputs_), out_});
  }

 private:
  View out_;
  Expression expression_;
  std::vector<View> inputs_;
  std::vector<std::pair<Tensor, Term>> terms_;
};

/// out = formula(in), where `in(tensor)` is that tensor's term.
template <class Formula>
void assign(const Tensor& out, const Formula& formula) {
  Pass in(out);
  in.write(formula(in));
}

/// A new tensor like `model`, holding `formula`.
template <class Formula>
Tensor derive(const Tensor& model, const Formula& formula) {
  Tensor out = empty_like(model);
  assign(out, formula);
  return out;
}

/// The direction that an optimiser follows.
struct Slope {
  Tensor weight_decay;
  bool maximize;

  Term operator()(Pass& in, const Tensor& parameter) const {
    const Term gradient = maximize ? -in(parameter.grad()) : in(parameter.grad());
    return weight_decay ? gradient + in(parameter)*in(weight_decay) : gradient;
  }
};

/// Moves `average` towards `value` by the fraction `rate`.
Term blend(Term average, Term value, Term rate) { return average + (value - average) * rate; }

Tensor complement(const Tensor& fraction) {
  return derive(fraction, [&](Pass& in) { return 1 - in(fraction); });
}

/// Moves `square` towards the square of `value` by the fraction `rate`, which is 1 - `decay`.
Term blend_square(Term square, Term value, Term decay, Term rate) { return square * decay + value * rate * value; }

/// Decoupled weight decay, which shrinks the parameter itself.
class Shrinkage {
 public:
  Shrinkage(const Tensor& lr, const OptionalTensor& weight_decay, bool applies) {
    if (applies && weight_decay) kept_ = derive(lr, [&](Pass& in) { return 1 - in(lr)*in(weight_decay); });
  }

  Term operator()(Pass& in, const Tensor& parameter) const { return kept_ ? in(parameter)*in(kept_) : in(parameter); }

 private:
  Tensor kept_;
};

/// What Adam and its relatives share: the gradient's running mean and mean square, which are their first two states.
class RunningMoments {
 public:
  RunningMoments(Slope slope, const Tensor& beta1, const Tensor& beta2)
      : slope_(std::move(slope)), beta2_(beta2), rate1_(complement(beta1)), rate2_(complement(beta2)) {}

  void update(const Tensor& parameter, const State& state) const {
    assign(state[0], [&](Pass& in) { return blend(in(state[0]), slope_(in, parameter), in(rate1_)); });
    assign(state[1],
           [&](Pass& in) { return blend_square(in(state[1]), slope_(in, parameter), in(beta2_), in(rate2_)); });
  }

 private:
  Slope slope_;
  Tensor beta2_;
  Tensor rate1_;
  Tensor rate2_;
};

/// For each parameter, the root of the bias correction of its mean square.
Tensor root_corrections(const Tensor& beta2, const Tensor& steps) {
  return derive(steps, [&](Pass& in) { return sqrt(1 - pow(in(beta2), in(steps))); });
}

/// Counts a step for each parameter that has a gradient. Usually all do, which takes one command.
void count_step(const ParameterGroup& group) {
  const auto& all = group.parameters;
  const auto has_gradient = [](const Tensor& parameter) { return static_cast<bool>(parameter.grad()); };
  for (auto first = all.begin(); (first = std::find_if(first, all.end(), has_gradient)) != all.end();) {
    const auto last = std::find_if_not(first, all.end(), has_gradient);
    const Tensor counts = slice(group.steps, 0, first - all.begin(), last - first);
    assign(counts, [&](Pass& in) { return in(counts) + 1; });
    first = last;
  }
}

/// Calls `update(index, parameter, state)` for each parameter that has a gradient. The last `host_scalars` of its
/// running values are not one for each element, and stay where they are.
void for_each_update(const ParameterGroup& group,
                     const std::function<void(int64_t, const Tensor&, const State&)>& update, size_t host_scalars = 0) {
  for (size_t i = 0; i < group.parameters.size(); ++i) {
    const Tensor& parameter = group.parameters[i];
    if (!parameter.grad()) continue;
    check_writable(parameter);
    // Assigning to a parameter's `data` can leave its gradient and its state behind.
    const Tensor& gradient = parameter.grad();
    check(gradient.device() == parameter.device(), kDeviceMismatch, "a parameter is on ", parameter.device(),
          ", but its gradient is on ", gradient.device(), "; call zeroGrad() after replacing its data");
    check(gradient.shape() == parameter.shape(), kShapeMismatch, "a parameter has shape ", parameter.shape(),
          ", but its gradient has ", gradient.shape(), "; call zeroGrad() after replacing its data");
    // The state follows a parameter that its module has moved.
    for (const Tensor& each : std::span(group.states[i]).first(group.states[i].size() - host_scalars)) {
      if (!each) continue;
      check(each.shape() == parameter.shape(), kShapeMismatch, "a parameter has shape ", parameter.shape(),
            ", but had ", each.shape(), " at its first step; make a new optimiser");
      if (each.dtype() != parameter.dtype() || each.device() != parameter.device()) {
        relocate(each, parameter.dtype(), parameter.device());
      }
    }
    update(static_cast<int64_t>(i), parameter, group.states[i]);
  }
}

/// The nearest bfloat16 values, in float32.
Tensor rounded_to_bfloat16(const Tensor& values) {
  return to(to(values, DType::BFloat16, values.device()), DType::Float32, values.device());
}

/// Brings a matrix's singular values near 1 by Newton-Schulz iteration. PyTorch does this in bfloat16, so each result
/// is rounded where it would be there.
Tensor orthogonalize(const Tensor& matrix, const Tensors& coefficients, int64_t iterations, const Tensor& eps) {
  // The Gram matrix is that of the shorter side.
  const bool is_tall = matrix.size(0) > matrix.size(1);
  Tensor x = rounded_to_bfloat16(is_tall ? transpose(matrix, 0, 1) : matrix);
  const Tensor norm = rounded_to_bfloat16(vector_norm(x, 2, {}, false));
  x = rounded_to_bfloat16(derive(x, [&](Pass& in) { return in(x) / maximum(in(norm), in(eps)); }));
  for (int64_t i = 0; i < iterations; ++i) {
    const Tensor gram = rounded_to_bfloat16(mm(x, transpose(x, 0, 1)));
    const Tensor square = mm(gram, gram);
    assign(square, [&](Pass& in) { return in(gram)*in(coefficients[1]) + in(square)*in(coefficients[2]); });
    const Tensor next = mm(rounded_to_bfloat16(square), x);
    assign(next, [&](Pass& in) { return in(x)*in(coefficients[0]) + in(next); });
    x = rounded_to_bfloat16(next);
  }
  return is_tall ? transpose(x, 0, 1) : x;
}

Tensors gradients_of(const Tensors& parameters) {
  Tensors gradients;
  for (const Tensor& parameter : parameters) {
    if (parameter.grad()) gradients.push_back(parameter.grad());
  }
  return gradients;
}

}  // namespace

void sgd_step(const ParameterGroup& group, const Tensor& lr, const OptionalTensor& momentum, const Tensor& dampening,
              const OptionalTensor& weight_decay, bool nesterov, bool maximize) {
  const GradMode untracked(false);
  const Slope slope{weight_decay, maximize};
  if (!momentum) {
    return for_each_update(group, [&](int64_t /*index*/, const Tensor& p, const State& /*state*/) {
      assign(p, [&](Pass& in) { return in(p)-slope(in, p) * in(lr); });
    });
  }
  count_step(group);
  // The velocity starts as the first gradient, undamped.
  const Tensor shares =
      derive(group.steps, [&](Pass& in) { return where(eq(in(group.steps), 1), 1, 1 - in(dampening)); });
  for_each_update(group, [&](int64_t index, const Tensor& p, const State& state) {
    const Tensor& velocity = state[0];
    assign(velocity, [&](Pass& in) { return in(velocity)*in(momentum) + slope(in, p) * in(select(shares, 0, index)); });
    assign(p, [&](Pass& in) {
      return in(p) - (nesterov ? slope(in, p) + in(velocity)*in(momentum) : in(velocity)) * in(lr);
    });
  });
}

void adam_step(const ParameterGroup& group, const Tensor& lr, const Tensor& beta1, const Tensor& beta2,
               const Tensor& eps, const OptionalTensor& weight_decay, bool decoupled, bool amsgrad, bool maximize) {
  const GradMode untracked(false);
  const RunningMoments moments({decoupled ? OptionalTensor() : weight_decay, maximize}, beta1, beta2);
  const Shrinkage shrunk(lr, weight_decay, decoupled);
  count_step(group);
  // Both bias corrections are folded into the step size and the epsilon, so that no element pays for them.
  const Tensor& steps = group.steps;
  const Tensor roots = root_corrections(beta2, steps);
  const Tensor sizes = derive(steps, [&](Pass& in) { return in(lr)*in(roots) / (1 - pow(in(beta1), in(steps))); });
  const Tensor floors = derive(steps, [&](Pass& in) { return in(eps)*in(roots); });

  for_each_update(group, [&](int64_t index, const Tensor& p, const State& state) {
    const Tensor& average = state[0];
    const Tensor& square = state[1];
    const Tensor& peak = state[2];
    moments.update(p, state);
    if (amsgrad) assign(peak, [&](Pass& in) { return maximum(in(peak), in(square)); });
    assign(p, [&](Pass& in) {
      const Term scale = sqrt(in(amsgrad ? peak : square)) + in(select(floors, 0, index));
      return shrunk(in, p) - in(average) / scale * in(select(sizes, 0, index));
    });
  });
}

void rmsprop_step(const ParameterGroup& group, const Tensor& lr, const Tensor& alpha, const Tensor& eps,
                  const OptionalTensor& weight_decay, const OptionalTensor& momentum, bool centered, bool maximize) {
  const GradMode untracked(false);
  const Slope slope{weight_decay, maximize};
  count_step(group);
  const Tensor rate = complement(alpha);
  for_each_update(group, [&](int64_t /*index*/, const Tensor& p, const State& state) {
    const Tensor& square = state[0];
    const Tensor& velocity = state[1];
    const Tensor& average = state[2];
    assign(square, [&](Pass& in) { return blend_square(in(square), slope(in, p), in(alpha), in(rate)); });
    if (centered) assign(average, [&](Pass& in) { return blend(in(average), slope(in, p), in(rate)); });
    const auto scaled = [&](Pass& in) {
      return slope(in, p) / (sqrt(centered ? in(square)-in(average)*in(average) : in(square)) + in(eps));
    };
    if (momentum) assign(velocity, [&](Pass& in) { return in(velocity)*in(momentum) + scaled(in); });
    assign(p, [&](Pass& in) { return in(p) - (momentum ? in(velocity) : scaled(in)) * in(lr); });
  });
}

void adadelta_step(const ParameterGroup& group, const Tensor& lr, const Tensor& rho, const Tensor& eps,
                   const OptionalTensor& weight_decay, bool maximize) {
  const GradMode untracked(false);
  const Slope slope{weight_decay, maximize};
  count_step(group);
  const Tensor rate = complement(rho);
  for_each_update(group, [&](int64_t /*index*/, const Tensor& p, const State& state) {
    const Tensor& square = state[0];
    const Tensor& moved = state[1];
    assign(square, [&](Pass& in) { return blend_square(in(square), slope(in, p), in(rho), in(rate)); });
    const Tensor delta =
        derive(p, [&](Pass& in) { return sqrt(in(moved) + in(eps)) / sqrt(in(square) + in(eps)) * slope(in, p); });
    assign(moved, [&](Pass& in) { return blend_square(in(moved), in(delta), in(rho), in(rate)); });
    assign(p, [&](Pass& in) { return in(p)-in(delta)*in(lr); });
  });
}

void adagrad_step(const ParameterGroup& group, const Tensor& lr, const Tensor& lr_decay, const Tensor& eps,
                  const OptionalTensor& weight_decay, bool maximize) {
  const GradMode untracked(false);
  const Slope slope{weight_decay, maximize};
  count_step(group);
  const Tensor sizes =
      derive(group.steps, [&](Pass& in) { return in(lr) / (1 + (in(group.steps) - 1) * in(lr_decay)); });
  for_each_update(group, [&](int64_t index, const Tensor& p, const State& state) {
    const Tensor& total = state[0];
    assign(total, [&](Pass& in) {
      const Term g = slope(in, p);
      return in(total) + g * g;
    });
    assign(p, [&](Pass& in) { return in(p)-slope(in, p) / (sqrt(in(total)) + in(eps)) * in(select(sizes, 0, index)); });
  });
}

void adamax_step(const ParameterGroup& group, const Tensor& lr, const Tensor& beta1, const Tensor& beta2,
                 const Tensor& eps, const OptionalTensor& weight_decay, bool maximize) {
  const GradMode untracked(false);
  const Slope slope{weight_decay, maximize};
  count_step(group);
  const Tensor rate = complement(beta1);
  const Tensor sizes = derive(group.steps, [&](Pass& in) { return in(lr) / (1 - pow(in(beta1), in(group.steps))); });
  for_each_update(group, [&](int64_t index, const Tensor& p, const State& state) {
    const Tensor& average = state[0];
    const Tensor& peak = state[1];
    assign(average, [&](Pass& in) { return blend(in(average), slope(in, p), in(rate)); });
    assign(peak, [&](Pass& in) { return maximum(in(peak)*in(beta2), abs(slope(in, p)) + in(eps)); });
    assign(p, [&](Pass& in) { return in(p)-in(average) / in(peak)*in(select(sizes, 0, index)); });
  });
}

void nadam_step(const ParameterGroup& group, const Tensor& lr, const Tensor& beta1, const Tensor& beta2,
                const Tensor& eps, const OptionalTensor& weight_decay, const Tensor& momentum_decay, bool decoupled,
                bool maximize) {
  const GradMode untracked(false);
  const Slope slope{decoupled ? OptionalTensor() : weight_decay, maximize};
  const RunningMoments moments(slope, beta1, beta2);
  const Shrinkage shrunk(lr, weight_decay, decoupled);
  count_step(group);
  const Tensor& steps = group.steps;
  const auto momenta_after = [&](int ahead) {
    return derive(
        steps, [&](Pass& in) { return in(beta1) * (1 - 0.5 * pow(0.96, (in(steps) + ahead) * in(momentum_decay))); });
  };
  const Tensor momenta = momenta_after(0);
  const Tensor next_momenta = momenta_after(1);
  const Tensor roots = root_corrections(beta2, steps);

  const auto update = [&](int64_t index, const Tensor& p, const State& state) {
    const Tensor& average = state[0];
    const Tensor& square = state[1];
    const Tensor& product = state[2];
    const Tensor now = select(momenta, 0, index);
    const Tensor next = select(next_momenta, 0, index);
    assign(product, [&](Pass& in) { return in(product)*in(now); });
    const Tensor of_slope = derive(product, [&](Pass& in) { return in(lr) * (1 - in(now)) / (1 - in(product)); });
    const Tensor of_average = derive(product, [&](Pass& in) { return in(lr)*in(next) / (1 - in(product)*in(next)); });
    moments.update(p, state);
    assign(p, [&](Pass& in) {
      const Term scale = sqrt(in(square)) / in(select(roots, 0, index)) + in(eps);
      return shrunk(in, p) - (slope(in, p) * in(of_slope) + in(average)*in(of_average)) / scale;
    });
  };
  for_each_update(group, update, 1);
}

void radam_step(const ParameterGroup& group, const Tensor& lr, const Tensor& beta1, const Tensor& beta2,
                const Tensor& eps, const OptionalTensor& weight_decay, bool decoupled, bool maximize) {
  const GradMode untracked(false);
  const RunningMoments moments({decoupled ? OptionalTensor() : weight_decay, maximize}, beta1, beta2);
  const Shrinkage shrunk(lr, weight_decay, decoupled);
  count_step(group);
  const Tensor& steps = group.steps;
  const Tensor roots = root_corrections(beta2, steps);
  // Zero while too few gradients have been seen to trust their mean square.
  const Tensor rectifiers = derive(steps, [&](Pass& in) {
    const Term limit = 2 / (1 - in(beta2)) - 1;
    const Term power = pow(in(beta2), in(steps));
    const Term length = limit - 2 * in(steps)*power / (1 - power);
    const Term ratio = (length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length);
    return where(gt(length, 5), sqrt(ratio) * in(roots), 0);
  });
  const Tensor sizes = derive(steps, [&](Pass& in) { return in(lr) / (1 - pow(in(beta1), in(steps))); });

  for_each_update(group, [&](int64_t index, const Tensor& p, const State& state) {
    moments.update(p, state);
    assign(p, [&](Pass& in) {
      const Term rectifier = in(select(rectifiers, 0, index));
      const Term scale = where(gt(rectifier, 0), rectifier / (sqrt(in(state[1])) + in(eps)), 1);
      return shrunk(in, p) - in(state[0]) * scale * in(select(sizes, 0, index));
    });
  });
}

void muon_step(const ParameterGroup& group, const Tensor& lr, const OptionalTensor& weight_decay,
               const OptionalTensor& momentum, const Tensor& eps, const Tensors& coefficients, int64_t iterations,
               bool nesterov, bool matches_adamw) {
  const GradMode untracked(false);
  const Shrinkage shrunk(lr, weight_decay, true);
  count_step(group);
  const Tensor rate = momentum ? complement(momentum) : Tensor();
  for_each_update(group, [&](int64_t /*index*/, const Tensor& p, const State& state) {
    check(p.rank() == 2, kShapeMismatch, "Muon trains only matrices, but a parameter has shape ", p.shape());
    if (p.numel() == 0) return;
    const Tensor& average = state[0];
    const Tensor& gradient = p.grad();
    assign(average, [&](Pass& in) { return momentum ? blend(in(average), in(gradient), in(rate)) : in(gradient); });
    const Tensor direction = nesterov && momentum
                                 ? derive(p, [&](Pass& in) { return blend(in(average), in(gradient), in(rate)); })
                                 : average;
    const Tensor update = orthogonalize(direction, coefficients, iterations, eps);
    const auto rows = static_cast<double>(p.size(0));
    const auto columns = static_cast<double>(p.size(1));
    const double gain =
        matches_adamw ? 0.2 * std::sqrt(std::max(rows, columns)) : std::sqrt(std::max(1.0, rows / columns));
    assign(p, [&](Pass& in) { return shrunk(in, p) - in(update) * (in(lr)*gain); });
  });
}

Tensor clip_grad_norm(const Tensors& parameters, double max_norm, double norm_type, bool error_if_nonfinite) {
  check(max_norm >= 0, kInvalidArgument, "maxNorm must not be negative, but is ", max_norm);
  const GradMode untracked(false);
  const Tensors gradients = gradients_of(parameters);
  if (gradients.empty()) return zeros({}, DType::Float32, Device::Cpu);
  Tensors norms;
  for (const Tensor& gradient : gradients) {
    const DType wide = compute_type(gradient.dtype());
    norms.push_back(to(vector_norm(gradient, norm_type, {}, false, wide), wide, gradients[0].device()));
  }
  Tensor total = vector_norm(stack(norms, 0), norm_type, {}, false);
  if (error_if_nonfinite) {
    require_none(logical_not(isfinite(total)), kInvalidArgument,
                 "the gradients' norm is not finite, so they cannot be clipped");
  }
  const Tensor factor = derive(total, [&](Pass& in) { return minimum(max_norm / (in(total) + 1e-6), 1); });
  for (const Tensor& gradient : gradients) {
    run_op(Op::mul, std::array{gradient, to(factor, compute_type(gradient.dtype()), gradient.device())},
           Into::FirstOperand);
  }
  return total;
}

void clip_grad_value(const Tensors& parameters, double limit) {
  check(limit >= 0, kInvalidArgument, "clipValue must not be negative, but is ", limit);
  const GradMode untracked(false);
  for (const Tensor& gradient : gradients_of(parameters)) clamp(gradient, -limit, limit, Into::FirstOperand);
}

}  // namespace tw
