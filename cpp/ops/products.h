#pragma once

#include "ops/operands.h"

namespace tw {

/// alpha * op(a) op(b) + beta * c, over broadcast batches. `c` broadcasts, and is not read if `beta` is 0.
Tensor gemm(const Tensor& a, const Tensor& b, const OptionalTensor& c = {}, Scalar alpha = 1, Scalar beta = 1,
            bool trans_a = false, bool trans_b = false);

Tensor matmul(const Tensor& input, const Tensor& other);
Tensor mm(const Tensor& input, const Tensor& mat2);
Tensor bmm(const Tensor& input, const Tensor& mat2);
Tensor addmm(const Tensor& input, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha);
Tensor linear(const Tensor& input, const Tensor& weight, const OptionalTensor& bias);

/// `view` in the type that products run in, copied only if that differs from its own.
View computable(const View& view);

}  // namespace tw
