// Arithmetic over either field, with broadcasting, promotion and gradients. Real operands take the real ops.
#pragma once

#include "complex/tensor.h"

namespace tw::any_field {

FieldTensor add(const FieldTensor& a, const FieldTensor& b);
FieldTensor sub(const FieldTensor& a, const FieldTensor& b);
FieldTensor mul(const FieldTensor& a, const FieldTensor& b);
FieldTensor div(const FieldTensor& a, const FieldTensor& b);
FieldTensor neg(const FieldTensor& input);
/// A copy, if `input` is complex.
FieldTensor conj(const FieldTensor& input);
/// input * factor, or `input` itself if the factor is the number 1.
FieldTensor scaled(const FieldTensor& input, const FieldTensor& factor);

Tensor abs(const FieldTensor& input);
Tensor angle(const FieldTensor& input);
/// input / abs(input), or 0.
FieldTensor sgn(const FieldTensor& input);

Tensor eq(const FieldTensor& a, const FieldTensor& b);
Tensor ne(const FieldTensor& a, const FieldTensor& b);
FieldTensor where(const Tensor& condition, const FieldTensor& a, const FieldTensor& b);
FieldTensor lerp(const FieldTensor& input, const FieldTensor& end, const FieldTensor& weight);

inline FieldTensor operator-(const FieldTensor& a) { return neg(a); }

// The forms with a `Tensor` are there to outrank the templates of ops/pointwise.h.
#define TW_FIELD_OPERATOR(symbol, op)                                                                       \
  inline FieldTensor operator symbol(const FieldTensor& a, const FieldTensor& b) { return op(a, b); }       \
  inline FieldTensor operator symbol(const FieldTensor& a, const Tensor& b) { return any_field::op(a, b); } \
  inline FieldTensor operator symbol(const Tensor& a, const FieldTensor& b) { return any_field::op(a, b); }
TW_FIELD_OPERATOR(+, add)
TW_FIELD_OPERATOR(-, sub)
TW_FIELD_OPERATOR(*, mul)
TW_FIELD_OPERATOR(/, div)
#undef TW_FIELD_OPERATOR

}  // namespace tw::any_field
