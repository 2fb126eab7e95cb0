#include "nn/optimizers.h"

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/indexing.h"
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

/// Calls `update(index, parameter, state)` for each parameter that has a gradient.
template <class Update>
void for_each_update(const ParameterGroup& group, const Update& update) {
  for (size_t i = 0; i < group.parameters.size(); ++i) {
    const Tensor& parameter = group.parameters[i];
    if (!parameter.grad()) continue;
    check_writable(parameter);
    // The state follows a parameter that its module has moved.
    for (const Tensor& each : group.states[i]) {
      if (each && (each.dtype() != parameter.dtype() || each.device() != parameter.device())) {
        relocate(each, parameter.dtype(), parameter.device());
      }
    }
    update(static_cast<int64_t>(i), parameter, group.states[i]);
  }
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
  const Slope slope{decoupled ? OptionalTensor() : weight_decay, maximize};
  count_step(group);
  const Tensor rate1 = complement(beta1);
  const Tensor rate2 = complement(beta2);
  const Tensor kept =
      decoupled && weight_decay ? derive(lr, [&](Pass& in) { return 1 - in(lr)*in(weight_decay); }) : Tensor();
  // Both bias corrections are folded into the step size and the epsilon, so that no element pays for them.
  const Tensor& steps = group.steps;
  const Tensor roots = derive(steps, [&](Pass& in) { return sqrt(1 - pow(in(beta2), in(steps))); });
  const Tensor sizes = derive(steps, [&](Pass& in) { return in(lr)*in(roots) / (1 - pow(in(beta1), in(steps))); });
  const Tensor floors = derive(steps, [&](Pass& in) { return in(eps)*in(roots); });

  for_each_update(group, [&](int64_t index, const Tensor& p, const State& state) {
    const Tensor& average = state[0];
    const Tensor& square = state[1];
    const Tensor& peak = state[2];
    assign(average, [&](Pass& in) { return blend(in(average), slope(in, p), in(rate1)); });
    assign(square, [&](Pass& in) {
      const Term g = slope(in, p);
      return in(square)*in(beta2) + g * in(rate2)*g;
    });
    if (amsgrad) assign(peak, [&](Pass& in) { return maximum(in(peak), in(square)); });
    assign(p, [&](Pass& in) {
      const Term scale = sqrt(in(amsgrad ? peak : square)) + in(select(floors, 0, index));
      return (kept ? in(p)*in(kept) : in(p)) - in(average) / scale * in(select(sizes, 0, index));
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
    assign(square, [&](Pass& in) {
      const Term g = slope(in, p);
      return in(square)*in(alpha) + g * in(rate)*g;
    });
    if (centered) assign(average, [&](Pass& in) { return blend(in(average), slope(in, p), in(rate)); });
    const auto scaled = [&](Pass& in) {
      return slope(in, p) / (sqrt(centered ? in(square)-in(average)*in(average) : in(square)) + in(eps));
    };
    if (momentum) assign(velocity, [&](Pass& in) { return in(velocity)*in(momentum) + scaled(in); });
    assign(p, [&](Pass& in) { return in(p) - (momentum ? in(velocity) : scaled(in)) * in(lr); });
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
