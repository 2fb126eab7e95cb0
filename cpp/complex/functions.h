// The elementary functions over either field, on their principal branches. As in C, the sign of a zero part chooses
// the side of a branch cut.
#pragma once

#include "complex/tensor.h"
#include "elementwise/op.h"

namespace tw::any_field {

/// The unary ops of elementwise/definitions.inc that extend to the complex plane.
std::vector<Op> holomorphic_ops();
/// One of those.
FieldTensor holomorphic(Op op, const FieldTensor& input);

inline FieldTensor exp(const FieldTensor& input) { return holomorphic(Op::exp, input); }
inline FieldTensor log(const FieldTensor& input) { return holomorphic(Op::log, input); }
inline FieldTensor sqrt(const FieldTensor& input) { return holomorphic(Op::sqrt, input); }

FieldTensor pow(const FieldTensor& base, const FieldTensor& exponent);
FieldTensor sinc(const FieldTensor& input);

}  // namespace tw::any_field
