#include "nn/attention.h"

#include <cmath>

#include "nn/activations.h"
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

}  // namespace

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const OptionalTensor& mask, double dropout_p, bool is_causal,
                                    std::optional<double> scale, bool enable_gqa) {
  check_floating(query);
  check_alike({query, key, value});
  check(!mask || !is_causal, kInvalidArgument, "give either attnMask or isCausal");
  const DType wide = compute_type(query.dtype());
  const auto heads = [&](const Tensor& each) { return to(enable_gqa ? shared_heads(each, query) : each, wide); };
  const double factor = scale.value_or(1 / std::sqrt(static_cast<double>(query.size(existing_dim(query, -1)))));
  const Tensor keys = heads(key);
  Tensor bias = is_causal ? tril(ones({query.size(existing_dim(query, -2)), keys.size(existing_dim(keys, -2))},
                                      DType::Bool, query.device()),
                                 0)
                          : Tensor(mask);
  if (bias) bias = to(bias.dtype() == DType::Bool ? where(bias, 0, -INFINITY) : bias, wide);
  // A query that may see nothing gives zeros, not NaN.
  const Tensor blind =
      mask && bias.numel() > 0 ? eq(amax(at_least_1d(detach(bias)), Dims{-1}, true), -INFINITY) : Tensor();
  if (blind) bias = where(blind, 0, bias);
  const Tensor weights = softmax(gemm(to(query, wide), keys, bias, factor, 1, false, true), -1);
  const Tensor out = matmul(dropout(weights, dropout_p, true), heads(value));
  return to(blind ? where(blind, 0, out) : out, query.dtype());
}

}  // namespace tw
