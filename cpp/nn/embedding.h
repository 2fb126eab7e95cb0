// Ops that turn class or token indices into vectors.
#pragma once

#include "ops/operands.h"

namespace tw {

Tensor embedding(const Tensor& input, const Tensor& weight, std::optional<int64_t> padding_index,
                 std::optional<double> max_norm, double norm_type, bool scale_grad_by_freq);

/// With -1 `classes`, one more than the largest index.
Tensor one_hot(const Tensor& input, int64_t classes);

/// The sum, mean or maximum of each bag's rows. A bag is a row of a 2-d `input`, or runs from one of `offsets` to the
/// next.
Tensor embedding_bag(const Tensor& input, const Tensor& weight, const OptionalTensor& offsets,
                     std::optional<double> max_norm, double norm_type, bool scale_grad_by_freq, std::string_view mode,
                     const OptionalTensor& sample_weights, bool include_last_offset,
                     std::optional<int64_t> padding_index);

}  // namespace tw
