#pragma once

#include "complex/tensor.h"

namespace tw::any_field {

/// The operands have one dtype.
FieldTensor matmul(const FieldTensor& input, const FieldTensor& other);

/// A real op that is linear in each of two operands, such as `outer` or `cross`, extended to either field.
FieldTensor bilinear(const FieldTensor& a, const FieldTensor& b,
                     const std::function<Tensor(const Tensor&, const Tensor&)>& op);

}  // namespace tw::any_field
