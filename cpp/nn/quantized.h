// Weights in few bits. A quantised matrix is three ordinary tensors, in the format of `QuantizedMatrix`.
#pragma once

#include "ops/operands.h"

namespace tw {

struct QuantizedWeight {
  Tensor codes;
  Tensor scales;
  Tensor offsets;
  int64_t bits;
};

/// Rounds each group of a matrix to the nearest of 2^bits levels, evenly spaced from the group's minimum to its
/// maximum. Returns the codes, and the scales and offsets in the weight's dtype, or in float32 for a float64 weight.
Tensors quantize(const Tensor& weight, int64_t bits, int64_t group_size);

/// Refuses parts that do not make a quantised matrix. Returns its rows, its columns and its group size.
Dims check_quantized(const QuantizedWeight& weight);

/// The values, in float32.
Tensor dequantize(const QuantizedWeight& weight);

/// `linear`, with gradients for the input and the bias. Unless it is `exact`, a device may round the input to 8 bits.
Tensor quantized_linear(const Tensor& input, const QuantizedWeight& weight, const OptionalTensor& bias, bool exact);

/// The rows that `input` lists, in float32.
Tensor quantized_embedding(const Tensor& input, const QuantizedWeight& weight);

}  // namespace tw
