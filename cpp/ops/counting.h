// Ops whose result's shape depends on the data. On a GPU each reads back that size, and only that.
#pragma once

#include "ops/ordering.h"

namespace tw {

/// Each position of the 1-d `counts`, as many times as its count.
Tensor repeated_positions(const Tensor& counts, std::optional<int64_t> known_total = {});
/// The positions, along each dimension, of the elements that are not zero.
Tensors nonzero_positions(const Tensor& input);
OneOrMore nonzero(const Tensor& input, bool as_tuple);
inline Tensor argwhere(const Tensor& input) { return std::get<Tensor>(nonzero(input, false)); }
Tensor masked_select(const Tensor& input, const Tensor& mask);
OneOrMore unique(const Tensor& input, bool sorted, bool return_inverse, bool return_counts, std::optional<int64_t> dim);
OneOrMore unique_consecutive(const Tensor& input, bool return_inverse, bool return_counts, std::optional<int64_t> dim);
Tensor bincount(const Tensor& input, const OptionalTensor& weights, int64_t minlength);
Tensor repeat_interleave(const Tensor& input, const Operand& repeats, std::optional<int64_t> dim,
                         std::optional<int64_t> output_size = {});

}  // namespace tw
