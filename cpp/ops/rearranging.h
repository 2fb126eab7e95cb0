// Joining, splitting, repeating and masking by position.
#pragma once

#include <variant>

#include "ops/operands.h"
#include "ops/views.h"

namespace tw {

Tensor cat(const Tensors& tensors, int64_t dim);
Tensor stack(const Tensors& tensors, int64_t dim);
/// Parts of one size, or of each of the sizes listed.
Tensors split(const Tensor& input, const std::variant<int64_t, std::vector<int64_t>>& sizes, int64_t dim);
Tensors chunk(const Tensor& input, int64_t chunks, int64_t dim);
Tensors unbind(const Tensor& input, int64_t dim);
Tensors meshgrid(const Tensors& tensors, std::string_view indexing);

Tensor flip(const Tensor& input, const Dims& dims);
inline Tensor fliplr(const Tensor& input) { return flip(input, {existing_dim(input, 1)}); }
inline Tensor flipud(const Tensor& input) { return flip(input, {existing_dim(input, 0)}); }
/// Rotates by `k` quarter turns, from the first of the two `dims` towards the second.
Tensor rot90(const Tensor& input, int64_t k, const Dims& dims);
Tensor roll(const Tensor& input, const Dims& shifts, const std::optional<Dims>& dims);
Tensor repeat(const Tensor& input, const Dims& repeats);
Tensor tile(const Tensor& input, const Dims& dims);
/// Puts `spacing` - 1 zeros between neighbours, for each dimension.
Tensor dilate(const Tensor& input, const Dims& spacing);

Tensor diag(const Tensor& input, int64_t offset);
Tensor tril(const Tensor& input, int64_t offset);
Tensor triu(const Tensor& input, int64_t offset);

Tensor pixel_shuffle(const Tensor& input, int64_t factor);
Tensor pixel_unshuffle(const Tensor& input, int64_t factor);

/// Deals the channels of each of `groups` out in turn.
Tensor channel_shuffle(const Tensor& input, int64_t groups);

}  // namespace tw
