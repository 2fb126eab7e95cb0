#include "nn/likelihood_losses.h"

#include <cmath>
#include <numbers>

#include "nn/losses.h"
#include "ops/copying.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/views.h"

namespace tw {

Tensor gaussian_nll_loss(const Tensor& input, const Tensor& target, const Operand& variance, bool is_full, double eps,
                         std::string_view reduction) {
  const bool lacks_last =
      input.rank() > 0 && variance.rank() > 0 && variance.shape() == input.shape().first(input.rank() - 1);
  const Tensor given = lacks_last ? unsqueeze(variance, -1) : Tensor(variance);
  check(given.rank() == 0 || (given.rank() == input.rank() && is_broadcastable(given.shape(), input.shape())),
        kShapeMismatch, "a var of shape ", variance.shape(), " does not suit an input of shape ", input.shape());
  require_none(lt(given, 0), kInvalidArgument, "var must not be negative");
  const auto formula = [&](Term x, Term y, Term v, Term detached) {
    // A variance below `eps` is raised to it, but keeps its gradient.
    const Term raised = where(lt(v, eps), v - detached + eps, v);
    return 0.5 * (log(raised) + (x - y) * (x - y) / raised + (is_full ? std::log(2 * std::numbers::pi) : 0));
  };
  const Tensor detached = given.requires_grad() ? detach(given) : given;
  return reduce_losses(pointwise("gaussian_nll_loss", Typing::ToFloating, formula, input, target, given, detached),
                       reduction);
}

Tensor poisson_nll_loss(const Tensor& input, const Tensor& target, bool log_input, bool is_full, double eps,
                        std::string_view reduction) {
  const auto formula = [&](Term x, Term y) {
    const Term loss = log_input ? exp(x) - y * x : x - y * log(x + eps);
    if (!is_full) return loss;
    // Stirling's approximation of log(y!).
    const Term n = where(gt(y, 1), y, 1);
    return loss + where(gt(y, 1), n * log(n) - n + 0.5 * log(2 * std::numbers::pi * n), 0);
  };
  return reduce_losses(pointwise("poisson_nll_loss", Typing::ToFloating, formula, input, target), reduction);
}

}  // namespace tw
