// The elementary functions over either field, on their principal branches.
#pragma once

#include "complex/tensor.h"

namespace tw::any_field {

FieldTensor exp(const FieldTensor& input);
FieldTensor log(const FieldTensor& input);
FieldTensor sqrt(const FieldTensor& input);
FieldTensor pow(const FieldTensor& base, const FieldTensor& exponent);

}  // namespace tw::any_field
