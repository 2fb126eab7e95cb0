#pragma once

#include <variant>

#include "ops/operands.h"

namespace tw {

/// Zeros before and after each spatial dimension.
struct Padding {
  Dims before;
  Dims after;
};

/// One size for all, one for each dimension, a [before, after] pair for each, or for convolution 'same' or 'valid'.
using PaddingArgument = std::variant<Dims, std::vector<Dims>, std::string>;
Padding explicit_padding(const PaddingArgument& padding, int spatial);

/// Adds a batch dimension if `input` has only channels and `spatial` others.
Tensor batched(const Tensor& input, int spatial);
/// Removes it again.
Tensor batched_like(const Tensor& out, const Tensor& input);

Tensor convolution(int spatial, const Tensor& input, const Tensor& weight, const OptionalTensor& bias,
                   const Dims& stride, const PaddingArgument& padding, const Dims& dilation, int64_t groups,
                   const std::optional<std::string>& activation = {});

Tensor transposed_convolution(int spatial, const Tensor& input, const Tensor& weight, const OptionalTensor& bias,
                              const Dims& stride, const PaddingArgument& padding, const Dims& output_padding,
                              int64_t groups, const Dims& dilation);

}  // namespace tw
