#pragma once

#include "ops/operands.h"

namespace tw {

/// What a MultiheadAttention module holds, except its output projection, which may be quantised and so is left to the
/// caller.
struct AttentionLayer {
  /// The weights for queries, keys and values: stacked in one tensor, or three apart. There are none if they are
  /// quantised, since the caller has then applied them and their bias.
  Tensors in_weights;
  OptionalTensor in_bias;
  /// A learned key and value that are added to every sequence.
  OptionalTensor extra_key;
  OptionalTensor extra_value;
  int64_t heads;
  bool adds_zeros;
  bool batch_first;
  double dropout_p;
};

/// The heads' outputs side by side, and if `need_weights` the attention weights. A mask is added to the scores, or if
/// bool, is true where attention is forbidden. `is_causal` stands for a causal `mask` where there is none.
std::vector<OptionalTensor> multi_head_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                                 const OptionalTensor& key_padding_mask, bool need_weights,
                                                 const OptionalTensor& mask, bool average_weights, bool is_causal,
                                                 const AttentionLayer& layer);

}  // namespace tw
