#pragma once

#include "ops/operands.h"

namespace tw {

/// In training, also moves the running statistics towards the batch's.
Tensor batch_norm(const Tensor& input, const OptionalTensor& running_mean, const OptionalTensor& running_var,
                  const OptionalTensor& weight, const OptionalTensor& bias, bool training, double momentum, double eps);

Tensor instance_norm(const Tensor& input, const OptionalTensor& running_mean, const OptionalTensor& running_var,
                     const OptionalTensor& weight, const OptionalTensor& bias, bool use_input_stats, double momentum,
                     double eps);
Tensor group_norm(const Tensor& input, int64_t groups, const OptionalTensor& weight, const OptionalTensor& bias,
                  double eps);
Tensor layer_norm(const Tensor& input, const Dims& normalized_shape, const OptionalTensor& weight,
                  const OptionalTensor& bias, double eps);
Tensor rms_norm(const Tensor& input, const Dims& normalized_shape, const OptionalTensor& weight,
                std::optional<double> eps);
Tensor normalize(const Tensor& input, double p, const Dims& dims, double eps);
Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, int64_t dim, double eps);

/// activation((input - mean) / sqrt(variance + eps) * scale + bias) in one pass, into `out` if that is given.
/// Each parameter has a value for each position of the dimensions that are not among `reduce_dims`.
Tensor batch_norm_inference(const Tensor& input, const Tensor& mean, const OptionalTensor& variance,
                            const OptionalTensor& scale, const OptionalTensor& bias, double eps,
                            const std::optional<Dims>& reduce_dims, const std::optional<std::string>& activation,
                            MaybeDType dtype, const OptionalTensor& inv_variance, const OptionalTensor& out);

}  // namespace tw
