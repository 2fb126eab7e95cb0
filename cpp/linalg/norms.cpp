#include "linalg/norms.h"

#include <cmath>
#include <limits>

#include "complex/reductions.h"
#include "linalg/lu.h"
#include "linalg/matrices.h"
#include "linalg/spectral.h"
#include "ops/pointwise.h"
#include "ops/views.h"

namespace tw::linalg {
namespace {

FieldTensor in_type(const FieldTensor& a, MaybeFieldType type) {
  check(is_floating(a.type().part), kInvalidDType, "A must be floating-point or complex, but is ", a.type());
  if (!type) return a;
  check(type->is_complex == a.is_complex && promote(a.type(), *type) == *type, kInvalidDType, "a norm of ", a.type(),
        " cannot be computed in ", *type);
  return to(a, *type);
}

/// The norm over the last two dimensions.
Tensor norm_of_matrices(const FieldTensor& a, const NormOrder& order) {
  if (const auto* name = std::get_if<std::string>(&order)) {
    const bool is_nuclear = choose("ord", *name, {"fro", "nuc"}) == 1;
    return is_nuclear ? sum(svdvals(a), Dims{-1}) : vector_norm(a, 2, Dims{-2, -1}, false);
  }
  const double* number = std::get_if<double>(&order);
  const double size = number != nullptr ? std::abs(*number) : 0;
  check(size == 1 || size == 2 || std::isinf(size), kInvalidArgument,
        "the order of a matrix norm must be 'fro', 'nuc', ±1, ±2 or ±Infinity");
  const Tensor candidates = size == 2 ? svdvals(a) : vector_norm(a, 1, Dims{size == 1 ? -2 : -1}, false);
  if (*number < 0) return amin(candidates, Dims{-1});
  return candidates.size(-1) == 0 ? sum(candidates, Dims{-1}) : amax(candidates, Dims{-1});
}

}  // namespace

FieldTensor matrix_norm(const FieldTensor& a, const NormOrder& order, const Dims& dims, bool keepdim,
                        MaybeFieldType type) {
  check(a.rank() >= 2, kShapeMismatch, "A must have at least 2 dimensions, but has shape ", a.shape());
  check(dims.size() == 2, kInvalidArgument, "a matrix norm needs 2 dimensions, but dim is ", dims);
  const Dims axes = wrap_dims(dims, a.rank());
  const auto move_last = [&](const Tensor& part) { return movedim(part, axes, {-2, -1}); };
  const Tensor result = norm_of_matrices(partwise(in_type(a, type), move_last), order);
  return keepdim ? reshape(result, a.shape().with(axes[0], 1).with(axes[1], 1)) : result;
}

FieldTensor norm(const FieldTensor& a, const NormOrder& order, const ReducedDims& dims, bool keepdim,
                 MaybeFieldType type) {
  const double* number = std::get_if<double>(&order);
  const bool has_order = !std::holds_alternative<std::monostate>(order);
  const int count = dims ? dims->size() : a.rank();
  check(count == 1 || count == 2 || (!dims && !has_order), kInvalidArgument,
        "a norm is over 1 or 2 dimensions, but here there are ", count);
  if (has_order && (number == nullptr || count == 2)) {
    return matrix_norm(a, order, dims.value_or(Dims{0, 1}), keepdim, type);
  }
  return vector_norm(in_type(a, type), number != nullptr ? *number : 2, dims, keepdim);
}

FieldTensor cond(const FieldTensor& a, const NormOrder& order) {
  check_matrices(a);
  if (a.numel() == 0) return any_field::zeros(batch_of(a), a.type().part, a.device());
  const double* number = std::get_if<double>(&order);
  if (std::holds_alternative<std::monostate>(order) || (number != nullptr && std::abs(*number) == 2)) {
    const Tensor values = svdvals(a);
    const bool inverts = number != nullptr && *number < 0;
    return select(values, -1, inverts ? -1 : 0) / select(values, -1, inverts ? 0 : -1);
  }
  const FieldTensors inverse = inv_ex(a, false);
  const Tensor product = norm_of_matrices(a, order) * norm_of_matrices(inverse[0], order);
  return where(ne(inverse[1], 0), std::numeric_limits<double>::infinity(), product);
}

}  // namespace tw::linalg
