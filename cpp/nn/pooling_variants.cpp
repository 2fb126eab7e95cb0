#include "nn/pooling_variants.h"

#include "nn/pooling.h"
#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/scattering.h"
#include "ops/views.h"

namespace tw {

Tensor lp_pool(int spatial, const Tensor& input, double p, const Dims& kernel_size, const std::optional<Dims>& stride,
               bool ceil_mode) {
  check(p != 0, kInvalidArgument, "normType must not be 0");
  const Tensor wide = is_floating(input.dtype()) ? to(input, compute_type(input.dtype())) : input;
  const Tensor means = avg_pool(spatial, power(wide, p), kernel_size, stride, Dims{0}, ceil_mode, true, {});
  const int64_t area = numel(per_dimension(kernel_size, spatial, "kernelSize", 1));
  // A window of zeros gets a gradient of zero, and not of infinity.
  const auto root = [&](Term mean) {
    return where(mean, pow(where(mean, mean, 1) * area, 1 / p), p > 0 ? 0 : INFINITY);
  };
  const Tensor out = pointwise("lp_pool", Typing::ToFloating, root, means);
  return is_floating(input.dtype()) ? to(out, input.dtype()) : out;
}

Tensor local_response_norm(const Tensor& input, int64_t size, double alpha, double beta, double k) {
  check(input.rank() >= 3, kShapeMismatch, "input must be [batch, channels, ...], but has shape ", input.shape());
  per_dimension({size}, 1, "size", 1);
  if (input.numel() == 0) return clone(input);
  const Tensor wide = is_floating(input.dtype()) ? to(input, compute_type(input.dtype())) : input;
  const std::vector<Dims> padding{{size / 2, (size - 1) / 2}, {0, 0}};
  const Tensor means = avg_pool(2, flatten(square(wide), 2), {size, 1}, Dims{1}, padding, false, true, {});
  const auto formula = [&](Term x, Term mean) { return x / pow(mean * alpha + k, beta); };
  const Tensor out = pointwise("local_response_norm", Typing::ToFloating, formula, wide, reshape(means, input.shape()));
  return is_floating(input.dtype()) ? to(out, input.dtype()) : out;
}

Tensor max_unpool(int spatial, const Tensor& input, const Tensor& indices, const Dims& kernel_size,
                  const std::optional<Dims>& stride, const Dims& padding, const std::optional<Dims>& output_size) {
  const Dims pooled = batched(input, spatial).shape().from(2);
  check(indices.shape() == input.shape(), kShapeMismatch, "indices must have the input's shape, ", input.shape());
  const Dims kernel = per_dimension(kernel_size, spatial, "kernelSize", 1);
  const Dims step = stride ? per_dimension(*stride, spatial, "stride", 1) : kernel;
  const Dims border = per_dimension(padding, spatial, "padding", 0);
  check(!output_size || output_size->size() == spatial || output_size->size() == spatial + 2, kInvalidArgument,
        "outputSize must be ", spatial, " sizes, or a whole shape of ", spatial + 2);
  Dims size;
  for (int d = 0; d < spatial; ++d) {
    const int64_t usual = (pooled[d] - 1) * step[d] + kernel[d] - 2 * border[d];
    size.push_back(output_size ? (*output_size)[output_size->size() - spatial + d] : usual);
    check(std::abs(size[d] - usual) < step[d], kShapeMismatch, "size ", d, " of outputSize must be from ",
          usual - step[d] + 1, " to ", usual + step[d] - 1, ", but is ", size[d]);
  }
  const Dims leading = input.shape().first(input.rank() - spatial);
  const Tensor blank = zeros(leading + Dims{checked_numel(size)}, input.dtype(), input.device());
  return view(scatter(blank, -1, flatten(indices, -spatial), flatten(input, -spatial)), leading + size);
}

}  // namespace tw
