#include "nn/noise.h"

#include <cmath>

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/random.h"
#include "ops/reductions.h"
#include "ops/softmax.h"
#include "ops/views.h"

namespace tw {
namespace {

/// 0 with probability `p`, and otherwise 1 / (1 - p). It is undefined if nothing is to be dropped.
Tensor dropout_factors(const Tensor& input, const Dims& shape, double p, bool training) {
  check(p >= 0 && p <= 1, kInvalidArgument, "p must be from 0 to 1, but is ", p);
  if (!training || p == 0) return {};
  check_floating(input);
  return dropout(ones(shape, input.dtype(), input.device()), p, true);
}

}  // namespace

Tensor channel_dropout(int spatial, const Tensor& input, double p, bool training, Into into) {
  check(spatial == 1 ? input.rank() == 2 || input.rank() == 3 : input.rank() >= 2, kShapeMismatch, "input must be ",
        spatial + 2, "-d, or ", spatial + 1, "-d without a batch, but has shape ", input.shape());
  // For compatibility, PyTorch's 2-d form takes the first dimension for a batch whatever the rank.
  const int drawn = spatial == 2 || input.rank() == spatial + 2 ? 2 : 1;
  const Tensor factors =
      dropout_factors(input, input.shape().first(drawn) + Dims::filled(input.rank() - drawn, 1), p, training);
  return factors ? run_op(Op::mul, std::array{input, factors}, into) : input;
}

Tensor alpha_dropout(const Tensor& input, double p, bool training, Into into) {
  const Tensor kept = dropout_factors(input, input.shape(), p, training);
  if (!kept) return input;
  static constexpr double kSaturation = -1.7580993408473766;
  const double scale = p < 1 ? 1 / std::sqrt((kSaturation * kSaturation * p + 1) * (1 - p)) : 0;
  const auto formula = [&](Term x, Term keep) { return (where(keep, x, kSaturation) - kSaturation * p) * scale; };
  return pointwise("alpha_dropout", Typing::Any, into, formula, input, kept);
}

Tensor gumbel_softmax(const Tensor& logits, double tau, bool hard, double /*deprecated eps*/, int64_t dim) {
  check_floating(logits);
  // A draw of exactly 0 would give infinite noise.
  const auto perturb = [&](Term x, Term u) { return (x - log(-log(maximum(u, 0x1p-50)))) / tau; };
  const Tensor draws = rand(logits.shape(), compute_type(logits.dtype()), logits.device());
  Tensor soft = to(softmax(pointwise("gumbel_softmax", Typing::Any, perturb, logits, draws), dim), logits.dtype());
  if (!hard || soft.rank() == 0) return soft;
  const Tensor chosen = eq(positions_along(soft, wrap_dim(dim, soft.rank())), argmax(soft, dim, true));
  return History("gumbel_softmax").input(soft, kUnchanged).output(to(chosen, soft.dtype()));
}

}  // namespace tw
