#include "complex/shapes.h"

#include "complex/arithmetic.h"
#include "ops/diagonals.h"
#include "ops/rearranging.h"
#include "ops/strided.h"
#include "ops/views.h"

namespace tw::any_field {

FieldTensor view_as_complex(const Tensor& input) {
  check(input.dtype() == complex_type(input.dtype()).part, kInvalidDType, "expected float32 or float64, but got ",
        input.dtype());
  check(input.rank() > 0 && input.size(-1) == 2, kShapeMismatch,
        "the last dimension must have size 2, but the shape is ", input.shape());
  const View& pairs = input.view();
  bool is_aligned = pairs.strides.back() == 1 && pairs.offset % 2 == 0;
  for (int d = 0; d + 1 < pairs.rank(); ++d) is_aligned &= pairs.strides[d] % 2 == 0 || pairs.shape[d] == 1;
  check(is_aligned || input.numel() == 0, kInvalidArgument, "strides ", pairs.strides, " from offset ", pairs.offset,
        " do not keep each pair together at an even position; use clone() or contiguous() first");
  return from_pairs(make_view("view_as_complex", input, pairs, kUnchanged));
}

Tensor view_as_real(const FieldTensor& input) {
  check_complex(input);
  return make_view("view_as_real", input.data, input.data.view(), kUnchanged);
}

FieldTensor as_strided(const FieldTensor& input, const Dims& shape, const Dims& strides,
                       std::optional<int64_t> storage_offset) {
  if (!input.is_complex) return as_strided(input.data, shape, strides, storage_offset);
  check(shape.size() == strides.size(), kInvalidArgument, "size ", shape, " and stride ", strides, " differ in length");
  Dims doubled = per_dimension(strides, strides.size(), "stride", 0);
  for (int64_t& stride : doubled) stride *= 2;
  if (storage_offset) *storage_offset *= 2;
  return from_pairs(as_strided(input.data, shape + Dims{2}, doubled + Dims{1}, storage_offset));
}

FieldTensor reshape(const FieldTensor& input, const Dims& shape) {
  return partwise(input, [&](const Tensor& part) { return reshape(part, shape); });
}

FieldTensor expand(const FieldTensor& input, const Dims& sizes) {
  return partwise(input, [&](const Tensor& part) { return expand(part, sizes); });
}

FieldTensor unsqueeze(const FieldTensor& input, int64_t dim) {
  return {unsqueeze(input.data, wrap_dim(dim, input.rank() + 1)), input.is_complex};
}

FieldTensor transpose(const FieldTensor& input, int64_t dim0, int64_t dim1) {
  return {transpose(input.data, wrap_dim(dim0, input.rank()), wrap_dim(dim1, input.rank())), input.is_complex};
}

FieldTensor adjoint(const FieldTensor& input) {
  check(input.rank() != 1, kShapeMismatch, "expected a matrix or a batch of them, but got a 1-d tensor");
  return transpose(conj(input), input.rank() == 0 ? 0 : -2, -1);
}

FieldTensor narrow(const FieldTensor& input, int64_t dim, int64_t start, int64_t length) {
  return partwise(input, [&](const Tensor& part) { return narrow(part, dim, start, length); });
}

FieldTensor select(const FieldTensor& input, int64_t dim, int64_t index) {
  return partwise(input, [&](const Tensor& part) { return select(part, dim, index); });
}

FieldTensor cat(const FieldTensors& tensors, int64_t dim) {
  const auto joined = [&](Tensor (*part)(const FieldTensor&)) {
    Tensors parts;
    for (const FieldTensor& tensor : tensors) parts.push_back(part(tensor));
    return tw::cat(parts, dim);
  };
  if (std::ranges::none_of(tensors, &FieldTensor::is_complex)) return joined(real);
  return make_complex(joined(real), joined(imag));
}

FieldTensor diagonal(const FieldTensor& input, int64_t offset, int64_t dim1, int64_t dim2) {
  return partwise(input, [&](const Tensor& part) { return diagonal(part, offset, dim1, dim2); });
}

FieldTensor diag_embed(const FieldTensor& input, int64_t offset, int64_t dim1, int64_t dim2) {
  return partwise(input, [&](const Tensor& part) { return diag_embed(part, offset, dim1, dim2); });
}

FieldTensor tril(const FieldTensor& input, int64_t offset) {
  return partwise(input, [&](const Tensor& part) { return tril(part, offset); });
}

FieldTensor triu(const FieldTensor& input, int64_t offset) {
  return partwise(input, [&](const Tensor& part) { return triu(part, offset); });
}

}  // namespace tw::any_field
