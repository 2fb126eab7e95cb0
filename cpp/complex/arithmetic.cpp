#include "complex/arithmetic.h"

#include <numbers>

#include "complex/history.h"
#include "complex/term.h"
#include "ops/arithmetic.h"

namespace tw::any_field {
namespace {

bool are_real(const FieldTensor& a, const FieldTensor& b) { return !a.is_complex && !b.is_complex; }

/// Whether a sum of the two is just that of their pairs, which takes one contiguous pass.
bool have_like_pairs(const FieldTensor& a, const FieldTensor& b) {
  return a.type() == b.type() && a.device() == b.device() && a.data.shape() == b.data.shape() && !a.data.is_number() &&
         !b.data.is_number();
}

/// The same for scaling `z` by `factor`.
bool scales_pairs(const FieldTensor& z, const FieldTensor& factor) {
  return !factor.is_complex && factor.data.is_number() && !z.data.is_number();
}

FieldTensor passed_on(const FieldTensor& gradient) { return gradient; }

/// a conj(b), the form of every product's gradient, without a copy of `b`.
FieldTensor times_conjugate(const FieldTensor& a, const FieldTensor& b) {
  if (!b.is_complex || is_tracked(a) || is_tracked(b)) return a * conj(b);
  return evaluate([](ComplexTerm x, ComplexTerm y) { return mul(x, conj(y)); }, a, b);
}

}  // namespace

FieldTensor add(const FieldTensor& a, const FieldTensor& b) {
  if (are_real(a, b) || have_like_pairs(a, b)) return {a.data + b.data, a.is_complex};
  return FieldHistory("add", evaluate(add, a, b)).input(a, passed_on).input(b, passed_on).output();
}

FieldTensor sub(const FieldTensor& a, const FieldTensor& b) {
  if (are_real(a, b) || have_like_pairs(a, b)) return {a.data - b.data, a.is_complex};
  return FieldHistory("sub", evaluate(sub, a, b)).input(a, passed_on).input(b, neg).output();
}

FieldTensor mul(const FieldTensor& a, const FieldTensor& b) {
  if (are_real(a, b) || scales_pairs(a, b) || scales_pairs(b, a))
    return {a.data * b.data, a.is_complex || b.is_complex};
  return FieldHistory("mul", evaluate(mul, a, b))
      .input(a, [b = FieldSaved(b)](const FieldTensor& g) { return times_conjugate(g, *b); })
      .input(b, [a = FieldSaved(a)](const FieldTensor& g) { return times_conjugate(g, *a); })
      .output();
}

FieldTensor div(const FieldTensor& a, const FieldTensor& b) {
  if (are_real(a, b) || scales_pairs(a, b)) return {a.data / b.data, a.is_complex};
  const FieldSaved divisor(b);
  return FieldHistory("div", evaluate(div, a, b))
      .input(a, [=](const FieldTensor& g) { return g / conj(*divisor); })
      .input(b, [=, a = FieldSaved(a)](const FieldTensor& g) { return times_conjugate(-g, *a / *divisor / *divisor); })
      .output();
}

FieldTensor neg(const FieldTensor& input) {
  if (input.is_complex && input.data.is_number()) return -*input.as_number();
  return {-input.data, input.is_complex};
}

FieldTensor conj(const FieldTensor& input) {
  if (!input.is_complex) return input;
  if (const auto number = input.as_number()) return std::conj(*number);
  const auto gradient = [](const FieldTensor& g) { return conj(g); };
  return FieldHistory("conj", evaluate(conj, input)).input(input, gradient).output();
}

FieldTensor scaled(const FieldTensor& input, const FieldTensor& factor) {
  return factor.as_number() == 1.0 ? input : input * factor;
}

Tensor abs(const FieldTensor& input) {
  if (!input.is_complex) return abs(input.data);
  const FieldTensor z = detach(input);
  return FieldHistory("abs", hypot(real(z), imag(z)))
      .input(input, [z = FieldSaved(input)](const FieldTensor& g) { return g * sgn(*z); })
      .output()
      .data;
}

Tensor angle(const FieldTensor& input) {
  if (!input.is_complex) {
    const auto formula = [](Term x) { return where(isnan(x), NAN, lt(x, 0) * std::numbers::pi); };
    return pointwise("angle", Typing::ToFloating, formula, input.data);
  }
  const auto gradient = [saved = FieldSaved(input)](const FieldTensor& g) {
    const Tensor is_zero = eq(*saved, 0);
    return where(is_zero, 0, g * std::complex(0.0, 1.0) / conj(where(is_zero, 1, *saved)));
  };
  const FieldTensor z = detach(input);
  return FieldHistory("angle", atan2(imag(z), real(z))).input(input, gradient).output().data;
}

FieldTensor sgn(const FieldTensor& input) {
  if (!input.is_complex) return sign(input.data);
  const auto formula = [](ComplexTerm z) -> ComplexTerm {
    const Term largest = maximum(abs(z.re), abs(z.im));
    const Term x = z.re / largest;
    const Term y = z.im / largest;
    const Term length = sqrt(x * x + y * y);
    return {where(largest, x / length, 0), where(largest, y / length, 0)};
  };
  const auto gradient = [z = FieldSaved(input)](const FieldTensor& g) {
    const FieldTensor unit = sgn(*z);
    const Tensor length = abs(*z);
    return where(ne(length, 0), (g - unit * unit * conj(g)) / (2 * where(length, length, 1)), 0);
  };
  return FieldHistory("sgn", evaluate(formula, input)).input(input, gradient).output();
}

Tensor eq(const FieldTensor& a, const FieldTensor& b) {
  if (are_real(a, b)) return eq(a.data, b.data);
  const GradMode untracked(false);
  const auto formula = [](Term x, Term y, Term u, Term v) { return logical_and(eq(x, u), eq(y, v)); };
  const auto imaginary = [](const FieldTensor& z) -> Tensor { return z.is_complex ? imag(z) : Operand(0); };
  return pointwise("eq", Typing::Predicate, formula, real(a), imaginary(a), real(b), imaginary(b));
}

Tensor ne(const FieldTensor& a, const FieldTensor& b) {
  return are_real(a, b) ? ne(a.data, b.data) : logical_not(eq(a, b));
}

FieldTensor where(const Tensor& condition, const FieldTensor& a, const FieldTensor& b) {
  if (are_real(a, b)) return choose_where(condition, a.data, b.data);
  check_mask(condition);
  const auto formula = [](std::span<const ComplexTerm> z) -> ComplexTerm {
    return {where(z[0].re, z[1].re, z[2].re), where(z[0].re, z[1].im, z[2].im)};
  };
  const Saved mask(condition);
  return FieldHistory("where", evaluate(formula, std::array<FieldTensor, 3>{condition, a, b}))
      .input(a, [=](const FieldTensor& g) { return where(*mask, g, 0); })
      .input(b, [=](const FieldTensor& g) { return where(*mask, 0, g); })
      .output();
}

FieldTensor lerp(const FieldTensor& input, const FieldTensor& end, const FieldTensor& weight) {
  const FieldTensor gap = end - input;
  const FieldTensor share = weight.data.is_number() ? to(weight, gap.type()) : weight;
  // From the nearer end, so that both ends are exact.
  return where(lt(abs(share), 0.5), input + share * gap, end - gap * (1 - share));
}

}  // namespace tw::any_field
