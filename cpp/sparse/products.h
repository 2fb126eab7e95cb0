// Products with a sparse operand. The result is dense, unless both are sparse.
#pragma once

#include "ops/operands.h"
#include "sparse/tensor.h"

namespace tw::sparse {

AnyTensor matmul(const AnyTensor& input, const AnyTensor& other);
AnyTensor mm(const AnyTensor& input, const AnyTensor& mat2);
Tensor mv(const AnyTensor& input, const AnyTensor& vector);
AnyTensor addmm(const AnyTensor& input, const AnyTensor& mat1, const AnyTensor& mat2, Scalar beta, Scalar alpha);
Tensor linear(const AnyTensor& input, const AnyTensor& weight, const OptionalTensor& bias);

/// beta * input + alpha * mat1 mat2, at the entries of `input` alone. Its values are not read if `beta` is 0.
Sparse sampled_addmm(const Sparse& input, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha);

}  // namespace tw::sparse
