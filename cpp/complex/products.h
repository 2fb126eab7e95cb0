#pragma once

#include "complex/tensor.h"

namespace tw::any_field {

/// The operands have one dtype.
FieldTensor matmul(const FieldTensor& input, const FieldTensor& other);
FieldTensor mm(const FieldTensor& input, const FieldTensor& mat2);
FieldTensor bmm(const FieldTensor& input, const FieldTensor& mat2);
FieldTensor mv(const FieldTensor& input, const FieldTensor& vector);
FieldTensor outer(const FieldTensor& input, const FieldTensor& other);
FieldTensor dot(const FieldTensor& input, const FieldTensor& other);
/// The dot product, with `input` conjugated.
FieldTensor vdot(const FieldTensor& input, const FieldTensor& other);
FieldTensor linear(const FieldTensor& input, const FieldTensor& weight, const std::optional<FieldTensor>& bias);
FieldTensor einsum(std::string_view equation, const FieldTensors& operands);

/// beta * addend + alpha * product, as in `addmm`. The addend broadcasts, and is not read if `beta` is 0.
FieldTensor add_to_product(const FieldTensor& addend, const FieldTensor& product, const FieldTensor& beta,
                           const FieldTensor& alpha);

/// A real op that is linear in each of two operands, such as `outer` or `cross`, extended to either field.
FieldTensor bilinear(const FieldTensor& a, const FieldTensor& b,
                     const std::function<Tensor(const Tensor&, const Tensor&)>& op);

}  // namespace tw::any_field
