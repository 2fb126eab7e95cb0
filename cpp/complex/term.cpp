#include "complex/term.h"

namespace tw::any_field {
namespace {

/// One part of the formula, over the real and the imaginary part of each operand in turn.
Pruned expression_for(Term ComplexTerm::* part, const ComplexFormula& formula, std::span<const FieldTensor> operands) {
  Expression expression;
  std::vector<ComplexTerm> terms;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Term re = Term::input(expression, 2 * i);
    terms.push_back({re, operands[i].is_complex ? Term::input(expression, 2 * i + 1) : re.constant(0)});
  }
  (formula(terms).*part).finish();
  Pruned pruned = prune(expression);
  check(pruned.expression.size() <= Expression::kMaxSteps, kInternalError, "a complex formula has too many steps");
  return pruned;
}

}  // namespace

ComplexTerm add(ComplexTerm a, ComplexTerm b) { return {a.re + b.re, a.im + b.im}; }
ComplexTerm sub(ComplexTerm a, ComplexTerm b) { return {a.re - b.re, a.im - b.im}; }
ComplexTerm mul(ComplexTerm a, ComplexTerm b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }

// Smith's method: scaling by the divisor's larger part keeps its squared modulus from overflowing or vanishing.
ComplexTerm div(ComplexTerm a, ComplexTerm b) {
  const Term is_wide = ge(abs(b.re), abs(b.im));
  const Term large = where(is_wide, b.re, b.im);
  const Term small = where(is_wide, b.im, b.re);
  const Term ratio = where(large, small / large, 0);
  const Term divisor = large + small * ratio;
  const Term u = where(is_wide, a.re, a.im);
  const Term v = where(is_wide, a.im, a.re);
  const Term turned = u * ratio;
  return {(u + v * ratio) / divisor, where(is_wide, v - turned, turned - v) / divisor};
}

FieldTensor evaluate(const ComplexFormula& formula, std::span<const FieldTensor> operands) {
  const GradMode untracked(false);
  Tensors parts;
  Dims shape;
  for (const FieldTensor& operand : operands) {
    parts.insert(parts.end(), {real(operand), operand.is_complex ? imag(operand) : Tensor()});
    shape = broadcast_shapes(shape, operand.shape());
  }
  const DType dtype = result_type(operands).part;
  const Device device = common_device(parts);
  check(dtype != DType::Float64 || capabilities(device).has_float64, kInvalidDType, "the '", device,
        "' device has no complex128; convert with to('complex64') first");
  const View pairs = View::empty(shape + Dims{2}, dtype, device);
  for (const int index : {0, 1}) {
    Pruned part = expression_for(index == 0 ? &ComplexTerm::re : &ComplexTerm::im, formula, operands);
    std::vector<View> inputs;
    inputs.reserve(part.inputs.size());
    for (const int input : part.inputs) inputs.push_back(parts[input].view().expand(shape));
    dispatch(Map{std::move(part.expression), dtype, std::move(inputs), pairs.select(shape.size(), index)});
  }
  return from_pairs(Tensor(pairs));
}

FieldTensor evaluate(ComplexTerm (*formula)(ComplexTerm), const FieldTensor& z) {
  return evaluate([=](std::span<const ComplexTerm> terms) { return formula(terms[0]); }, std::array{z});
}

FieldTensor evaluate(ComplexTerm (*formula)(ComplexTerm, ComplexTerm), const FieldTensor& a, const FieldTensor& b) {
  return evaluate([=](std::span<const ComplexTerm> terms) { return formula(terms[0], terms[1]); }, std::array{a, b});
}

}  // namespace tw::any_field
