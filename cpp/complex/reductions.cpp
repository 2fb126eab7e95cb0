#include "complex/reductions.h"

#include "complex/arithmetic.h"
#include "complex/creation.h"
#include "complex/shapes.h"
#include "ops/rearranging.h"
#include "ops/scans.h"
#include "ops/views.h"

namespace tw::any_field {
namespace {

bool stays_real(const FieldTensor& input, MaybeFieldType type) {
  return !input.is_complex && !(type && type->is_complex);
}

MaybeDType part_type(MaybeFieldType type) { return type ? MaybeDType(type->part) : std::nullopt; }

/// The input in the dtype that the caller asked for. A real input that stays real is left to the real op.
FieldTensor operand_of(const FieldTensor& input, MaybeFieldType type) {
  return stays_real(input, type) ? input : to(input, type.value_or(input.type()));
}

FieldTensor linear_reduction(Tensor (*op)(const Tensor&, const ReducedDims&, bool, MaybeDType),
                             const FieldTensor& input, const ReducedDims& dims, bool keepdim, MaybeFieldType type) {
  return partwise(operand_of(input, type),
                  [&](const Tensor& part) { return op(part, dims, keepdim, part_type(type)); });
}

/// Multiplies the two halves of a dimension until it has one element. Nothing is divided, so gradients hold at zeros.
FieldTensor product_along(FieldTensor z, int dim) {
  if (z.size(dim) == 0) return sum(z, Dims{dim}, true) + 1;
  for (int64_t size = z.size(dim); size > 1; size = z.size(dim)) {
    const FieldTensor products = narrow(z, dim, 0, size / 2) * narrow(z, dim, size / 2, size / 2);
    z = size % 2 == 0 ? products : cat({products, narrow(z, dim, size - 1, 1)}, dim);
  }
  return z;
}

/// The running products of neighbouring pairs give every second result, and those give the rest: O(n) work in all.
FieldTensor running_products(const FieldTensor& z, int dim) {
  const int64_t size = z.size(dim);
  if (size <= 1) return clone(z);
  const auto alternate = [&](const FieldTensor& of, int64_t start, int64_t count) {
    return from_pairs(slice(of.data, dim, start, count, 2));
  };
  const FieldTensor odd = running_products(alternate(z, 0, size / 2) * alternate(z, 1, size / 2), dim);
  const int64_t rest = (size - 1) / 2;
  const FieldTensor out = clone(z);
  copy_(alternate(out, 1, size / 2), odd);
  if (rest > 0) copy_(alternate(out, 2, rest), narrow(odd, dim, 0, rest) * alternate(z, 2, rest));
  return out;
}

}  // namespace

FieldTensor sum(const FieldTensor& input, const ReducedDims& dims, bool keepdim, MaybeFieldType type) {
  return linear_reduction(tw::sum, input, dims, keepdim, type);
}

FieldTensor mean(const FieldTensor& input, const ReducedDims& dims, bool keepdim, MaybeFieldType type) {
  return linear_reduction(tw::mean, input, dims, keepdim, type);
}

FieldTensor prod(const FieldTensor& input, const ReducedDims& dims, bool keepdim, MaybeFieldType type) {
  FieldTensor z = operand_of(input, type);
  if (!z.is_complex) return prod(z.data, dims, keepdim, part_type(type));
  const Dims reduced = resolve_dims(real(z), dims);
  for (const int64_t dim : reduced) z = product_along(z, static_cast<int>(dim));
  return from_pairs(drop_reduced(clone(z).data, reduced, keepdim));
}

FieldTensor cumsum(const FieldTensor& input, int64_t dim, MaybeFieldType type) {
  return partwise(operand_of(input, type), [&](const Tensor& part) { return cumsum(part, dim, part_type(type)); });
}

FieldTensor cumprod(const FieldTensor& input, int64_t dim, MaybeFieldType type) {
  const FieldTensor z = operand_of(input, type);
  if (!z.is_complex) return cumprod(z.data, dim, part_type(type));
  const int d = wrap_dim(dim, z.rank());
  return z.rank() == 0 ? clone(z) : running_products(z, d);
}

Tensor vector_norm(const FieldTensor& input, double order, const ReducedDims& dims, bool keepdim, MaybeFieldType type) {
  check(!type || type->is_complex == input.is_complex, kInvalidDType, "dtype must be ",
        input.is_complex ? "complex" : "real", ", as the input is");
  const FieldTensor z = operand_of(input, type);
  if (!z.is_complex) return vector_norm(z.data, order, dims, keepdim, part_type(type));
  if (order != 2) return vector_norm(abs(z), order, dims, keepdim);
  const Tensor lengths = vector_norm(z.data, 2, resolve_dims(real(z), dims) + Dims{z.rank()}, keepdim);
  return keepdim ? select(lengths, -1, 0) : lengths;
}

Tensor var(const FieldTensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
           std::optional<double> correction) {
  const auto of = [&](const Tensor& part) { return var(part, dims, unbiased, keepdim, correction); };
  return input.is_complex ? of(real(input)) + of(imag(input)) : of(input.data);
}

Tensor standard_deviation(const FieldTensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
                          std::optional<double> correction) {
  return abs(partwise(
      input, [&](const Tensor& part) { return standard_deviation(part, dims, unbiased, keepdim, correction); }));
}

}  // namespace tw::any_field
