// The views and rearrangements that formulas use most, over either field. `partwise` gives any other.
#pragma once

#include "complex/tensor.h"

namespace tw::any_field {

/// [..., 2] as complex numbers, and back.
FieldTensor view_as_complex(const Tensor& input);
Tensor view_as_real(const FieldTensor& input);
FieldTensor as_strided(const FieldTensor& input, const Dims& shape, const Dims& strides,
                       std::optional<int64_t> storage_offset);

FieldTensor reshape(const FieldTensor& input, const Dims& shape);
FieldTensor expand(const FieldTensor& input, const Dims& sizes);
FieldTensor unsqueeze(const FieldTensor& input, int64_t dim);
FieldTensor transpose(const FieldTensor& input, int64_t dim0, int64_t dim1);
/// The conjugate transpose of the last two dimensions.
FieldTensor adjoint(const FieldTensor& input);
FieldTensor narrow(const FieldTensor& input, int64_t dim, int64_t start, int64_t length);
FieldTensor select(const FieldTensor& input, int64_t dim, int64_t index);
FieldTensor cat(const FieldTensors& tensors, int64_t dim);

FieldTensor diagonal(const FieldTensor& input, int64_t offset, int64_t dim1, int64_t dim2);
FieldTensor diag_embed(const FieldTensor& input, int64_t offset, int64_t dim1, int64_t dim2);
FieldTensor tril(const FieldTensor& input, int64_t offset);
FieldTensor triu(const FieldTensor& input, int64_t offset);

}  // namespace tw::any_field
