// The layers of sequence models.
#pragma once

#include "ops/operands.h"

namespace tw {

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const OptionalTensor& mask, double dropout_p, bool is_causal,
                                    std::optional<double> scale, bool enable_gqa);

Tensor embedding(const Tensor& input, const Tensor& weight, std::optional<int64_t> padding_index,
                 std::optional<double> max_norm, double norm_type, bool scale_grad_by_freq);

/// With -1 `classes`, one more than the largest index.
Tensor one_hot(const Tensor& input, int64_t classes);

}  // namespace tw
