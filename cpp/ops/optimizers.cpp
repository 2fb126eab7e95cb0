#include "ops/optimizers.h"

#include <cmath>

#include "ops/copying.h"
#include "ops/pointwise.h"

namespace tw {
namespace {

template <class Formula, class... Others>
void update_with(const Formula& formula, const Tensor& self, const Others&... others) {
  const GradMode untracked(false);
  pointwise("step", Typing::Any, Into::FirstOperand, formula, self, others...);
}

Term decayed(Term gradient, Term parameter, double decay) {
  return decay == 0 ? gradient : gradient + parameter * decay;
}

}  // namespace

void sgd_step(const Tensor& parameter, const OptionalTensor& velocity, bool first, double lr, double momentum,
              double dampening, double weight_decay, bool nesterov) {
  const Tensor& gradient = parameter.grad();
  if (!velocity) {
    return update_with([&](Term p, Term g) { return p - decayed(g, p, weight_decay) * lr; }, parameter, gradient);
  }
  relocate(velocity, parameter.dtype(), parameter.device());
  const auto accelerate = [&](Term v, Term p, Term g) {
    return where(first, decayed(g, p, weight_decay), v * momentum + decayed(g, p, weight_decay) * (1 - dampening));
  };
  update_with(accelerate, velocity, parameter, gradient);
  const auto move = [&](Term p, Term g, Term v) {
    return p - (nesterov ? decayed(g, p, weight_decay) + v * momentum : v) * lr;
  };
  update_with(move, parameter, gradient, velocity);
}

void adam_step(const Tensor& parameter, const Tensor& average, const Tensor& average_square, int64_t step, double lr,
               double beta1, double beta2, double eps, double weight_decay, bool decoupled) {
  const Tensor& gradient = parameter.grad();
  for (const Tensor& state : {average, average_square}) relocate(state, parameter.dtype(), parameter.device());
  const double coupled_decay = decoupled ? 0 : weight_decay;
  const auto first_moment = [&](Term m, Term p, Term g) {
    return m + (decayed(g, p, coupled_decay) - m) * (1 - beta1);
  };
  update_with(first_moment, average, parameter, gradient);
  const auto second_moment = [&](Term v, Term p, Term raw) {
    const Term g = decayed(raw, p, coupled_decay);
    return v * beta2 + g * g * (1 - beta2);
  };
  update_with(second_moment, average_square, parameter, gradient);

  const double step_size = lr / (1 - std::pow(beta1, static_cast<double>(step)));
  const double unbias = 1 / std::sqrt(1 - std::pow(beta2, static_cast<double>(step)));
  const double kept = decoupled ? 1 - lr * weight_decay : 1;
  const auto move = [&](Term p, Term m, Term v) { return p * kept - m * step_size / (sqrt(v) * unbias + eps); };
  update_with(move, parameter, average, average_square);
}

}  // namespace tw
