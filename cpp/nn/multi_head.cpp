#include "nn/multi_head.h"

#include <cmath>

#include "nn/activations.h"
#include "nn/attention.h"
#include "nn/padding.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/products.h"
#include "ops/random.h"
#include "ops/rearranging.h"
#include "ops/reductions.h"
#include "ops/softmax.h"
#include "ops/views.h"

namespace tw {
namespace {

void check_sequences(const Tensors& inputs, const AttentionLayer& layer) {
  const int rank = inputs[0].rank();
  const auto features = [&](int i) {
    return layer.in_weights.empty() ? inputs[0].size(-1) : layer.in_weights[i % layer.in_weights.size()].size(1);
  };
  const auto fits = [&](int i) { return inputs[i].rank() == rank && inputs[i].size(-1) == features(i); };
  const int batch_dim = layer.batch_first ? 0 : 1;
  check((rank == 2 || rank == 3) && fits(0) && fits(1) && fits(2) &&
            inputs[1].shape().first(rank - 1) == inputs[2].shape().first(rank - 1) &&
            (rank == 2 || inputs[0].size(batch_dim) == inputs[1].size(batch_dim)),
        kShapeMismatch, "query, key and value must be [", layer.batch_first ? "batch, length" : "length, batch",
        ", features], with or without the batch, for an embedDim of ", features(0), ", but have shapes ",
        inputs[0].shape(), ", ", inputs[1].shape(), " and ", inputs[2].shape());
}

/// Queries, keys and values. Self-attention takes all three from one product.
Tensors project(const Tensors& inputs, const AttentionLayer& layer) {
  if (layer.in_weights.empty()) return inputs;
  const bool is_stacked = layer.in_weights.size() == 1;
  if (is_stacked && inputs[0].is(inputs[1]) && inputs[1].is(inputs[2])) {
    return chunk(linear(inputs[0], layer.in_weights[0], layer.in_bias), 3, inputs[0].rank() - 1);
  }
  const Tensors weights = is_stacked ? chunk(layer.in_weights[0], 3, 0) : layer.in_weights;
  const Tensors biases = layer.in_bias ? chunk(layer.in_bias, 3, 0) : Tensors(3);
  Tensors projected;
  for (int i = 0; i < 3; ++i) projected.push_back(linear(inputs[i], weights[i], biases[i]));
  return projected;
}

Tensor additive(const Tensor& mask, std::string_view name, DType dtype) {
  check(!is_integer(mask.dtype()), kInvalidDType, name, " must be bool or floating, but is ", mask.dtype());
  return to(mask.dtype() == DType::Bool ? where(mask, -INFINITY, 0) : mask, dtype);
}

/// What the masks add to scores of shape [batch, heads, queries, keys]; undefined if there are none.
Tensor score_bias(const Dims& scores, bool batched, const Tensor& padding, const Tensor& mask, DType dtype) {
  Tensor bias;
  if (mask) {
    const Dims for_each_head = Dims{scores[0] * scores[1]} + scores.from(2);
    check(mask.shape() == scores.from(2) || mask.shape() == for_each_head, kShapeMismatch, "attnMask must have shape ",
          scores.from(2), " or ", for_each_head, ", but has ", mask.shape());
    bias = additive(mask.rank() == 3 ? reshape(mask, scores) : mask, "attnMask", dtype);
  }
  if (!padding) return bias;
  const Dims expected = batched ? Dims{scores[0], scores[3]} : Dims{scores[3]};
  check(padding.shape() == expected, kShapeMismatch, "keyPaddingMask must have shape ", expected, ", but has ",
        padding.shape());
  const Tensor padded = additive(reshape(padding, {scores[0], 1, 1, scores[3]}), "keyPaddingMask", dtype);
  return bias ? bias + padded : padded;
}

}  // namespace

std::vector<OptionalTensor> multi_head_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                                 const OptionalTensor& key_padding_mask, bool need_weights,
                                                 const OptionalTensor& mask, bool average_weights, bool is_causal,
                                                 const AttentionLayer& layer) {
  check_sequences({query, key, value}, layer);
  const bool batched = query.rank() == 3;
  const int64_t width = query.size(-1) / layer.heads;
  // To [batch, heads, length, width].
  const auto by_head = [&](const Tensor& sequence) {
    const Tensor parts = unflatten(sequence, -1, {layer.heads, width});
    if (sequence.rank() == 2) return transpose(unsqueeze(parts, 0), 1, 2);
    return permute(parts, layer.batch_first ? Dims{0, 2, 1, 3} : Dims{1, 2, 0, 3});
  };
  const Tensors projected = project({query, key, value}, layer);
  const Tensor queries = by_head(projected[0]);
  Tensor keys = by_head(projected[1]);
  Tensor values = by_head(projected[2]);

  const Dims scores = queries.shape().with(3, keys.size(2));
  const Tensor forbidden =
      is_causal && !mask ? triu(ones(scores.from(2), DType::Bool, query.device()), 1) : Tensor(mask);
  Tensor bias = score_bias(scores, batched, key_padding_mask, forbidden, query.dtype());
  const auto append = [&](const Tensor& one_key, const Tensor& one_value) {
    keys = cat({keys, expand(one_key, keys.shape().with(2, 1))}, 2);
    values = cat({values, expand(one_value, values.shape().with(2, 1))}, 2);
    if (bias) bias = pad(bias, {0, 1});
  };
  if (layer.extra_key) append(by_head(layer.extra_key), by_head(layer.extra_value));
  if (layer.adds_zeros) {
    const Tensor zero = zeros({}, query.dtype(), query.device());
    append(zero, zero);
  }

  Tensor weights;
  Tensor mixed;
  if (need_weights) {
    weights = dropout(softmax(gemm(queries, keys, bias, 1 / std::sqrt(static_cast<double>(width)), 1, false, true), -1),
                      layer.dropout_p, true);
    mixed = matmul(weights, values);
    if (average_weights) weights = mean(weights, Dims{1});
    if (!batched) weights = squeeze(weights, Dims{0});
  } else {
    mixed = scaled_dot_product_attention(queries, keys, values, bias, layer.dropout_p, false, {}, false);
  }
  const Tensor merged = reshape(permute(mixed, layer.batch_first ? Dims{0, 2, 1, 3} : Dims{2, 0, 1, 3}), query.shape());
  return {merged, weights};
}

}  // namespace tw
