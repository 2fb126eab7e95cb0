// Powers, chains of products, and the exponential.
#pragma once

#include "complex/tensor.h"

namespace tw::linalg {

FieldTensor matrix_power(const FieldTensor& a, int64_t exponent);
FieldTensor matrix_exp(const FieldTensor& a);
/// The product of a chain of matrices, in the order that takes the fewest multiplications. Its ends may be vectors.
FieldTensor multi_dot(const FieldTensors& tensors);
FieldTensor vecdot(const FieldTensor& x, const FieldTensor& y, int64_t dim);
/// The powers of each element from 0, along a new last dimension.
FieldTensor vander(const FieldTensor& x, std::optional<int64_t> columns);

}  // namespace tw::linalg
