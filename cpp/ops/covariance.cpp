#include "ops/covariance.h"

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/products.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace tw {
namespace {

/// A weight for each column of `rows`, in their dtype. They are ones if none are given.
Tensor observation_weights(const Tensor& given, const Tensor& rows, std::string_view name) {
  if (!given) return ones({rows.size(1)}, rows.dtype(), rows.device());
  check(given.rank() <= 1 && given.numel() == rows.size(1), kShapeMismatch, name, " must have one entry for each of ",
        rows.size(1), " observations, but has shape ", given.shape());
  require_none(lt(given, 0), kInvalidArgument, concat(name, " must not be negative"));
  return to(given, rows.dtype());
}

}  // namespace

Tensor cov(const Tensor& input, int64_t correction, const OptionalTensor& frequencies,
           const OptionalTensor& importances) {
  check(input.rank() <= 2, kShapeMismatch, "expected at most 2 dimensions, but got shape ", input.shape());
  check(input.dtype() != DType::Bool, kInvalidDType, "bool tensors are not supported; convert with to()");
  check(!frequencies || is_integer(frequencies.dtype()), kInvalidDType, "fweights must be integers");
  const DType dtype = is_floating(input.dtype()) ? input.dtype() : default_float;
  const Tensor rows = to(input.rank() == 2 ? input : reshape(input, {1, input.numel()}), compute_type(dtype));
  const Tensor importance = observation_weights(importances, rows, "aweights");
  const Tensor weights = observation_weights(frequencies, rows, "fweights") * importance;
  const Tensor total = sum(weights);
  if (rows.size(1) > 0) require_none(eq(total, 0), kInvalidArgument, "the weights must not sum to zero");
  const Tensor lost = importances ? sum(weights * importance) / total * correction : Tensor(Operand(correction));
  const Tensor centred = rows - sum(rows * weights, Dims{1}, true) / total;
  return to(squeeze(mm(centred, t(centred * weights)) / relu(total - lost), {}), dtype);
}

Tensor corrcoef(const Tensor& input) {
  const bool is_narrow = is_16_bit_float(input.dtype());
  const Tensor covariance = cov(is_narrow ? to(input, DType::Float32) : input, 1, {}, {});
  const Tensor deviations = sqrt(covariance.rank() > 0 ? diagonal(covariance, 0, 0, 1) : covariance);
  const auto formula = [](Term c, Term row, Term column) { return clip(c / row / column, -1, 1); };
  const Tensor out = pointwise("corrcoef", Typing::Any, formula, covariance,
                               covariance.rank() > 0 ? unsqueeze(deviations, 1) : deviations, deviations);
  return is_narrow ? to(out, input.dtype()) : out;
}

}  // namespace tw
