// Questions about values that may be complex.
#pragma once

#include "complex/tensor.h"

namespace tw::any_field {

Tensor isnan(const FieldTensor& input);
Tensor isinf(const FieldTensor& input);
Tensor isfinite(const FieldTensor& input);

Tensor isclose(const FieldTensor& input, const FieldTensor& other, double rtol, double atol, bool equal_nan);
bool allclose(const FieldTensor& input, const FieldTensor& other, double rtol, double atol, bool equal_nan);
bool equal(const FieldTensor& input, const FieldTensor& other);

}  // namespace tw::any_field
