// Exact products of integers that stand for (value - zero point) * scale, as ONNX's quantised operators define them.
#pragma once

#include "ops/operands.h"

namespace tw {

/// The zero point broadcasts to the values, and the scale to the product. A left operand whose values are floating has
/// neither, and is quantised as by `dynamic_quantize`.
struct IntegerTensor {
  Tensor values;
  OptionalTensor zero_point;
  OptionalTensor scale;
};

/// The uint8 values, the scale and the zero point that cover the range of `input` and 0.
Tensors dynamic_quantize(const Tensor& input);

/// `matmul`, plus a bias that broadcasts. The result is the int32 sums or, if `b` has a scale, float32. Only the bias
/// has a gradient.
Tensor integer_matmul(const IntegerTensor& a, const IntegerTensor& b, const OptionalTensor& bias);

/// The same for a convolution of [n, c, spatial...], whose output has the spatial sizes `positions`. `padding` is what
/// lies before the input.
Tensor integer_convolution(const IntegerTensor& input, const IntegerTensor& weight, const OptionalTensor& bias,
                           const Dims& positions, const Dims& stride, const Dims& padding, const Dims& dilation,
                           int64_t groups);

}  // namespace tw
