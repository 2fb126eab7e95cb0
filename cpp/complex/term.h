// Complex formulas, expanded into one real expression for each part:
//
//   evaluate([](ComplexTerm a, ComplexTerm b) { return a * b; }, x, y);
#pragma once

#include "complex/tensor.h"
#include "elementwise/term.h"

namespace tw::any_field {

struct ComplexTerm {
  Term re;
  Term im;
};

inline ComplexTerm operator-(ComplexTerm z) { return {-z.re, -z.im}; }
inline ComplexTerm conj(ComplexTerm z) { return {z.re, -z.im}; }
/// i z and -i z, exactly.
inline ComplexTerm times_i(ComplexTerm z) { return {-z.im, z.re}; }
inline ComplexTerm over_i(ComplexTerm z) { return {z.im, -z.re}; }

ComplexTerm add(ComplexTerm a, ComplexTerm b);
ComplexTerm sub(ComplexTerm a, ComplexTerm b);
ComplexTerm mul(ComplexTerm a, ComplexTerm b);
ComplexTerm div(ComplexTerm a, ComplexTerm b);

using ComplexFormula = std::function<ComplexTerm(std::span<const ComplexTerm> operands)>;

/// The formula's complex value, with no history. The operands broadcast and promote, and at least one is complex.
FieldTensor evaluate(const ComplexFormula& formula, std::span<const FieldTensor> operands);
FieldTensor evaluate(ComplexTerm (*formula)(ComplexTerm), const FieldTensor& z);
FieldTensor evaluate(ComplexTerm (*formula)(ComplexTerm, ComplexTerm), const FieldTensor& a, const FieldTensor& b);

}  // namespace tw::any_field
