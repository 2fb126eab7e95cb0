#pragma once

#include "ops/pointwise.h"

namespace tw {

Tensor celu(const Tensor& input, double alpha, Into into);
Tensor elu(const Tensor& input, double alpha, Into into);
Tensor selu(const Tensor& input, Into into);
Tensor gelu(const Tensor& input, std::string_view approximate);
Tensor glu(const Tensor& input, int64_t dim);
Tensor hardsigmoid(const Tensor& input, double alpha, double beta, Into into);
Tensor hardswish(const Tensor& input, Into into);
Tensor hardtanh(const Tensor& input, Scalar min, Scalar max, Into into);
Tensor relu6(const Tensor& input, Into into);
Tensor leaky_relu(const Tensor& input, double negative_slope, Into into);
Tensor prelu(const Tensor& input, const Tensor& weight);
Tensor logsigmoid(const Tensor& input);
Tensor mish(const Tensor& input, Into into);
Tensor silu(const Tensor& input, Into into);
Tensor softplus(const Tensor& input, double beta, double threshold);
Tensor softsign(const Tensor& input);
Tensor hardshrink(const Tensor& input, double lambda);
Tensor softshrink(const Tensor& input, double lambda);
Tensor tanhshrink(const Tensor& input);
Tensor threshold(const Tensor& input, Scalar limit, Scalar value, Into into);
Tensor softmin(const Tensor& input, int64_t dim, MaybeDType dtype);

/// log(1 + e^x), without overflow.
Term log1p_exp(Term x);

/// An activation that can be fused into another op, by its name in JavaScript; with none, the identity.
Expression named_activation(const std::optional<std::string>& name);

}  // namespace tw
