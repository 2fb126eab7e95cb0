#include "nn/attention.h"

#include <cmath>

#include "nn/activations.h"
#include "ops/checkpoint.h"
#include "ops/copying.h"
#include "ops/counting.h"
#include "ops/creation.h"
#include "ops/products.h"
#include "ops/random.h"
#include "ops/rearranging.h"
#include "ops/softmax.h"
#include "ops/statistics.h"
#include "ops/views.h"

namespace tw {
namespace {

/// Repeats each head of keys or values for the query heads that share it.
Tensor shared_heads(const Tensor& heads, const Tensor& query) {
  check(heads.rank() >= 3 && query.rank() >= 3 && heads.size(-3) > 0 && query.size(-3) % heads.size(-3) == 0,
        kShapeMismatch, "the heads of ", heads.shape(), " do not divide those of ", query.shape());
  return repeat_interleave(heads, query.size(-3) / heads.size(-3), -3);
}

/// The options of one call. Its tensors are the query, key, value and mask, in that order.
struct AttentionCall {
  double dropout_p;
  bool is_causal;
  double scale;
  bool enable_gqa;

  Tensor composed(const Tensors& inputs) const;
  std::optional<AttentionOperands> operands_of(const Tensors& inputs) const;
  Tensors gradients(const Tensors& inputs, const std::vector<bool>& wanted, const Tensor& gradient) const;
};

/// From ordinary ops, which hold every score. That serves dropout, a mask's gradient and second derivatives.
Tensor AttentionCall::composed(const Tensors& inputs) const {
  const Tensor& query = inputs[0];
  const Tensor& mask = inputs[3];
  const auto heads = [&](const Tensor& each) { return enable_gqa ? shared_heads(each, query) : each; };
  const Tensor keys = heads(inputs[1]);
  Tensor bias = mask;
  if (is_causal) {
    const Dims shape{query.size(existing_dim(query, -2)), keys.size(existing_dim(keys, -2))};
    bias = tril(ones(shape, DType::Bool, query.device()), 0);
  }
  if (bias && bias.dtype() == DType::Bool) bias = to(where(bias, 0, -INFINITY), query.dtype());
  // A query that may see nothing gives zeros, not NaN.
  const Tensor all_hidden =
      mask && bias.numel() > 0 ? eq(amax(at_least_1d(detach(bias)), Dims{-1}, true), -INFINITY) : Tensor();
  if (all_hidden) bias = where(all_hidden, 0, bias);
  const Tensor weights = softmax(gemm(query, keys, bias, scale, 1, false, true), -1);
  const Tensor out = matmul(dropout(weights, dropout_p, true), heads(inputs[2]));
  return all_hidden ? where(all_hidden, 0, out) : out;
}

/// The operands of the command, with grouped heads as a dimension of their own. There are none for shapes that are
/// unusual or wrong, which `composed` computes or refuses.
std::optional<AttentionOperands> AttentionCall::operands_of(const Tensors& inputs) const {
  std::array views{inputs[0].view(), inputs[1].view(), inputs[2].view(), inputs[3] ? inputs[3].view() : View()};
  auto& [query, key, value, mask] = views;
  const int rank = query.rank();
  const int dim = rank - 2;
  if (rank < (enable_gqa ? 3 : 2) || rank >= kMaxRank || key.rank() != rank || value.rank() != rank) return {};
  if (query.numel() == 0 || key.numel() == 0 || value.numel() == 0) return {};
  if (key.shape.back() != query.shape.back() || key.shape.first(rank - 1) != value.shape.first(rank - 1)) return {};
  if (mask) {
    const Dims scores = query.shape.with(rank - 1, key.shape[dim]);
    if (mask.device() != query.device() || !is_broadcastable(mask.shape, scores)) return {};
    mask = mask.expand(scores);
  }
  if (enable_gqa) {
    const int64_t groups = key.shape[dim - 1];
    if (query.shape[dim - 1] % groups != 0) return {};
    for (View& view : views) {
      if (view) view = view.split(dim - 1, groups);
    }
  }
  const Dims batch = query.shape.first(query.rank() - 2);
  if (!is_broadcastable(key.shape.first(batch.size()), batch)) return {};
  for (View* view : {&key, &value}) *view = view->expand(batch + view->shape.from(batch.size()));
  return AttentionOperands{query, key, value, mask, is_causal, scale};
}

Tensors AttentionCall::gradients(const Tensors& inputs, const std::vector<bool>& wanted, const Tensor& gradient) const {
  if (GradMode::enabled)
    return recompute_gradients(std::bind_front(&AttentionCall::composed, this), inputs, wanted, gradient);
  const AttentionOperands operands = operands_of(inputs).value();
  const auto allocate = [&](int input, const View& like) {
    return wanted[input] ? View::empty(like.shape, like.dtype(), like.device()) : View();
  };
  const View given = enable_gqa ? gradient.view().split(gradient.rank() - 3, inputs[1].size(-3)) : gradient.view();
  const std::array outs{allocate(0, operands.query), allocate(1, operands.key), allocate(2, operands.value)};
  dispatch(AttentionGradient{operands, given, outs[0], outs[1], outs[2]});

  // The backward pass sums over any other dimensions along which keys and values were broadcast.
  Tensors results(inputs.size());
  if (outs[0]) results[0] = view(Tensor(outs[0]), inputs[0].shape());
  for (const int i : {1, 2}) {
    if (outs[i]) results[i] = enable_gqa ? sum(Tensor(outs[i]), Dims{-3}) : Tensor(outs[i]);
  }
  return results;
}

}  // namespace

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const OptionalTensor& mask, double dropout_p, bool is_causal,
                                    std::optional<double> scale, bool enable_gqa) {
  check_floating(query);
  check_alike({query, key, value});
  check(!mask || !is_causal, kInvalidArgument, "give either attnMask or isCausal");
  const auto depth = static_cast<double>(query.size(existing_dim(query, -1)));
  const AttentionCall call{dropout_p, is_causal, scale.value_or(1 / std::sqrt(depth)), enable_gqa};
  const DType wide = compute_type(query.dtype());
  const Tensors inputs{to(query, wide), to(key, wide), to(value, wide),
                       mask && mask.dtype() != DType::Bool ? to(mask, wide) : Tensor(mask)};

  const std::optional<AttentionOperands> operands =
      dropout_p == 0 && !is_tracked(mask) ? call.operands_of(inputs) : std::nullopt;
  // Up to this many scores, saving them for the gradient is quicker than computing them again.
  constexpr int64_t kMostScoresToSave = 1 << 20;
  if (!operands ||
      (std::ranges::any_of(inputs, is_tracked) && query.numel() / query.size(-1) * key.size(-2) <= kMostScoresToSave)) {
    return to(call.composed(inputs), query.dtype());
  }
  const int last = operands->query.rank() - 1;
  const View out = View::empty(operands->query.shape.with(last, value.size(-1)), wide, query.device());
  dispatch(Attention{*operands, out});
  const Tensor result(out.reshape(query.shape().with(query.rank() - 1, value.size(-1))).value());
  return to(record_jointly("attention", inputs, result, std::bind_front(&AttentionCall::gradients, call)),
            query.dtype());
}

}  // namespace tw
