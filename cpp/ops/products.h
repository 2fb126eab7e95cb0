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
Tensor baddbmm(const Tensor& input, const Tensor& batch1, const Tensor& batch2, Scalar beta, Scalar alpha);
Tensor mv(const Tensor& input, const Tensor& vector);
Tensor dot(const Tensor& input, const Tensor& other);
Tensor outer(const Tensor& input, const Tensor& other);
Tensor trace(const Tensor& input);
/// The distance between each row of `x1` and each of `x2`.
Tensor cdist(const Tensor& x1, const Tensor& x2, double p, std::string_view compute_mode);
Tensor linear(const Tensor& input, const Tensor& weight, const OptionalTensor& bias);

/// `view` in the type that products run in, copied only if that differs from its own.
View computable(const View& view);

/// The same for a weight, but one of 16-bit floats stays as it is.
View computable_weight(const View& view);

/// Like `check_alike`, except that a float32 input may meet a weight and a bias of 16-bit floats.
void check_weighted(const Tensor& input, const Tensor& weight, const Tensor& bias);

}  // namespace tw
