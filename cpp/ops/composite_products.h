// Products that are built on `addmm`, `tensordot` or broadcasting.
#pragma once

#include "ops/operands.h"

namespace tw {

/// beta * input + alpha * a product. `input` broadcasts, and is not read if `beta` is 0.
Tensor addbmm(const Tensor& input, const Tensor& batch1, const Tensor& batch2, Scalar beta, Scalar alpha);
Tensor addmv(const Tensor& input, const Tensor& matrix, const Tensor& vector, Scalar beta, Scalar alpha);
Tensor addr(const Tensor& input, const Tensor& vec1, const Tensor& vec2, Scalar beta, Scalar alpha);

/// `dim` defaults to the first of size 3.
Tensor cross(const Tensor& input, const Tensor& other, std::optional<int64_t> dim);
Tensor inner(const Tensor& input, const Tensor& other);
Tensor kron(const Tensor& input, const Tensor& other);
/// input1 weight[o] input2 + bias[o], for each output o.
Tensor bilinear(const Tensor& input1, const Tensor& input2, const Tensor& weight, const OptionalTensor& bias);

}  // namespace tw
