#include "complex/functions.h"

#include <numbers>

#include "complex/arithmetic.h"
#include "complex/history.h"
#include "complex/term.h"
#include "ops/arithmetic.h"
#include "ops/formulas.h"

namespace tw::any_field {
namespace {

using Z = ComplexTerm;
using Terms = std::span<const ComplexTerm>;
using std::numbers::ln10;
using std::numbers::ln2;

/// half² factor, which is finite wherever the product is, though half² alone may not be. A zero wins over infinity.
Term twice_scaled(Term factor, Term half, Term other_half) {
  return where(factor, where(half, half * factor * other_half, half), factor);
}

/// The number with the modulus half² and this angle.
Z from_root_of_modulus(Term half, Term angle) {
  return {twice_scaled(cos(angle), half, half), twice_scaled(sin(angle), half, half)};
}

Z exp_of(Z z) { return from_root_of_modulus(exp(z.re * 0.5), z.im); }
Z exp2_of(Z z) { return from_root_of_modulus(exp2(z.re * 0.5), z.im * ln2); }

Z expm1_of(Z z) {
  const Z large = exp_of(z);
  const Term sine = sin(z.im * 0.5);
  return {where(gt(z.re, 1), large.re - 1, expm1(z.re) * cos(z.im) - 2 * sine * sine), large.im};
}

// The modulus is never formed: it could overflow, and near 1 its rounding would swamp the logarithm.
Z log_of(Z z) {
  const Term large = maximum(abs(z.re), abs(z.im));
  const Term small = minimum(abs(z.re), abs(z.im));
  const Term ratio = where(eq(small, large), 1, small / large);
  return {log(large) + 0.5 * log1p(ratio * ratio), atan2(z.im, z.re)};
}

Z log1p_of(Z z) {
  const Z far = log_of({z.re + 1, z.im});
  const Term is_near = lt(maximum(abs(z.re), abs(z.im)), 0.5);
  return {where(is_near, 0.5 * log1p(z.re * (z.re + 2) + z.im * z.im), far.re), far.im};
}

Z times(Z z, double factor) { return {z.re * factor, z.im * factor}; }

Z sqrt_of(Z z) {
  const Term x = abs(z.re);
  const Term y = abs(z.im);
  // Scaling by an even power of two is exact, and keeps the sum from overflowing or its half from vanishing.
  const Term root_of_scale = where(gt(maximum(x, y), 1), 0.5, 2);
  const Term scale = root_of_scale * root_of_scale;
  const Term large = where(isinf(y), y, sqrt((x * scale + hypot(x * scale, y * scale)) * 0.5) / root_of_scale);
  const Term small = where(isinf(y), y, where(large, y / (large + large), large));
  const Term is_left = lt(z.re, 0);
  const Term height = where(is_left, large, small);
  return {where(is_left, small, large), where(signbit(z.im), -height, height)};
}

// By half-angle identities, since cosh x overflows before its product with a cosine does.
Z hyperbolic(Term x, Term with_cosh, Term with_sinh) {
  const Term s = sinh(x * 0.5);
  return {twice_scaled(with_cosh + with_cosh, s, s) + with_cosh, twice_scaled(with_sinh + with_sinh, s, cosh(x * 0.5))};
}

Z cosh_of(Z z) { return hyperbolic(z.re, cos(z.im), sin(z.im)); }

Z sinh_of(Z z) {
  const Z swapped = hyperbolic(z.re, sin(z.im), cos(z.im));
  return {swapped.im, swapped.re};
}

// The addition formula, whose terms stay bounded however large the real part is.
Z tanh_of(Z z) {
  const Term h = tanh(z.re);
  const Term t = tan(z.im);
  const Term c = cosh(z.re);
  const Term divisor = 1 + h * t * (h * t);
  return {h * (1 + t * t) / divisor, t / c / c / divisor};
}

Z reciprocal_of(Z z) { return div(Z{z.re.constant(1), z.re.constant(0)}, z); }

/// 1 / (1 + exp(-z)) on the right half of the plane, and exp(z) / (1 + exp(z)) on the left, so that nothing overflows.
FieldTensor sigmoid_of(const FieldTensor& input) {
  const auto decay = [](Z z) { return exp_of({-abs(z.re), where(lt(z.re, 0), z.im, -z.im)}); };
  const auto ratio = [](Z z, Z e) {
    const Term is_left = lt(z.re, 0);
    return div(Z{where(is_left, e.re, 1), where(is_left, e.im, 0)}, Z{e.re + 1, e.im});
  };
  return evaluate(ratio, input, evaluate(decay, input));
}

// The inverse sines and cosines follow Kahan's "Branch cuts for complex elementary functions": each is made of the
// square roots of 1 - z and 1 + z, and nothing cancels.
Z root_of_one_minus(Z z) { return sqrt_of({1 - z.re, -z.im}); }
Z root_of_one_plus(Z z) { return sqrt_of({1 + z.re, z.im}); }

FieldTensor from_roots(const FieldTensor& input, Z (*first_root)(Z), Z (*formula)(Z z, Z first, Z second)) {
  const std::array operands{input, evaluate(first_root, input), evaluate(root_of_one_plus, input)};
  return evaluate([=](Terms z) { return formula(z[0], z[1], z[2]); }, operands);
}

Z asin_from_roots(Z z, Z a, Z b) { return {atan2(z.re, mul(a, b).re), asinh(mul(conj(a), b).im)}; }

FieldTensor asin_of(const FieldTensor& input) { return from_roots(input, root_of_one_minus, asin_from_roots); }

FieldTensor acos_of(const FieldTensor& input) {
  return from_roots(input, root_of_one_minus,
                    [](Z, Z a, Z b) { return Z{2 * atan2(a.re, b.re), asinh(mul(conj(b), a).im)}; });
}

FieldTensor asinh_of(const FieldTensor& input) {
  return from_roots(evaluate(times_i, input), root_of_one_minus,
                    [](Z z, Z a, Z b) { return over_i(asin_from_roots(z, a, b)); });
}

FieldTensor acosh_of(const FieldTensor& input) {
  return from_roots(
      input, [](Z z) { return sqrt_of({z.re - 1, z.im}); },
      [](Z, Z a, Z b) { return Z{asinh(mul(conj(a), b).re), 2 * atan2(a.im, b.re)}; });
}

FieldTensor atanh_of(const FieldTensor& input) {
  return evaluate([](Z a, Z b) { return times(sub(a, b), 0.5); }, evaluate(log1p_of, input),
                  evaluate([](Z z) { return log1p_of(-z); }, input));
}

template <Z (*kFormula)(Z)>
FieldTensor in_one_pass(const FieldTensor& input) {
  return evaluate(kFormula, input);
}

using Function = FieldTensor (*)(const FieldTensor&);
using In = const FieldTensor&;

struct Holomorphic {
  Op op;
  Function value;
  /// The derivative is in terms of the op's input, or else of its result.
  enum class Of : uint8_t { Input, Result } of;
  Function derivative;
};

FieldTensor inverse_root(In z) { return holomorphic(Op::rsqrt, z); }

using enum Holomorphic::Of;
// clang-format off
constexpr auto kHolomorphic = std::to_array<Holomorphic>({
    {Op::reciprocal, in_one_pass<reciprocal_of>, Result, [](In y) { return -y * y; }},
    {Op::sqrt,    in_one_pass<sqrt_of>,  Result, [](In y) { return 0.5 / y; }},
    {Op::rsqrt,   [](In z) { return evaluate(reciprocal_of, evaluate(sqrt_of, z)); }, Result, [](In y) { return y * y * y * -0.5; }},
    {Op::exp,     in_one_pass<exp_of>,   Result, [](In y) { return y; }},
    {Op::exp2,    in_one_pass<exp2_of>,  Result, [](In y) { return y * ln2; }},
    {Op::expm1,   in_one_pass<expm1_of>, Input,  exp},
    {Op::log,     in_one_pass<log_of>,   Input,  [](In z) { return 1 / z; }},
    {Op::log1p,   in_one_pass<log1p_of>, Input,  [](In z) { return 1 / (z + 1); }},
    {Op::log2,    in_one_pass<+[](Z z) { return times(log_of(z), 1 / ln2); }>,  Input, [](In z) { return 1 / ln2 / z; }},
    {Op::log10,   in_one_pass<+[](Z z) { return times(log_of(z), 1 / ln10); }>, Input, [](In z) { return 1 / ln10 / z; }},
    {Op::sigmoid, sigmoid_of,            Result, [](In y) { return y * (1 - y); }},
    {Op::sinh,    in_one_pass<sinh_of>,  Input,  [](In z) { return holomorphic(Op::cosh, z); }},
    {Op::cosh,    in_one_pass<cosh_of>,  Input,  [](In z) { return holomorphic(Op::sinh, z); }},
    {Op::tanh,    in_one_pass<tanh_of>,  Result, [](In y) { return 1 - y * y; }},
    {Op::sin,     in_one_pass<+[](Z z) { return over_i(sinh_of(times_i(z))); }>, Input,  [](In z) { return holomorphic(Op::cos, z); }},
    {Op::cos,     in_one_pass<+[](Z z) { return cosh_of(times_i(z)); }>,         Input,  [](In z) { return -holomorphic(Op::sin, z); }},
    {Op::tan,     in_one_pass<+[](Z z) { return over_i(tanh_of(times_i(z))); }>, Result, [](In y) { return 1 + y * y; }},
    {Op::asin,    asin_of,  Input, [](In z) { return inverse_root(1 - z * z); }},
    {Op::acos,    acos_of,  Input, [](In z) { return -inverse_root(1 - z * z); }},
    {Op::atan,    [](In z) { return evaluate(over_i, atanh_of(evaluate(times_i, z))); }, Input, [](In z) { return 1 / (1 + z * z); }},
    {Op::asinh,   asinh_of, Input, [](In z) { return inverse_root(1 + z * z); }},
    {Op::acosh,   acosh_of, Input, [](In z) { return inverse_root(z + 1) * inverse_root(z - 1); }},
    {Op::atanh,   atanh_of, Input, [](In z) { return 1 / (1 - z * z); }},
});
// clang-format on

/// The common exponents have cheaper and more exact forms. Undefined for any other.
FieldTensor simple_power(const FieldTensor& z, std::complex<double> exponent) {
  if (exponent == 1.0) return clone(z);
  if (exponent == 2.0) return z * z;
  if (exponent == 3.0) return z * z * z;
  if (exponent == 0.5) return sqrt(z);
  if (exponent == -0.5) return inverse_root(z);
  if (exponent == -1.0) return holomorphic(Op::reciprocal, z);
  return exponent == -2.0 ? holomorphic(Op::reciprocal, z * z) : FieldTensor();
}

/// exp(w log z), given log z. A zero exponent gives 1 for any base.
Z power_from_logarithm(Z logarithm, Z w) {
  const auto product = [](Term factor, Term other) { return where(factor, factor * other, factor); };
  return exp_of({product(w.re, logarithm.re) - product(w.im, logarithm.im),
                 product(w.im, logarithm.re) + product(w.re, logarithm.im)});
}

}  // namespace

std::vector<Op> holomorphic_ops() {
  std::vector<Op> ops;
  ops.reserve(kHolomorphic.size());
  for (const Holomorphic& function : kHolomorphic) ops.push_back(function.op);
  return ops;
}

FieldTensor holomorphic(Op op, const FieldTensor& input) {
  if (!input.is_complex) return run_op(op, {&input.data, 1});
  const Holomorphic& function = *std::ranges::find(kHolomorphic, op, &Holomorphic::op);
  const FieldTensor out = function.value(input);
  const FieldSaved saved = function.of == Input ? FieldSaved(input) : FieldSaved::output(out);
  return FieldHistory(info(op).name, out)
      .input(input, [saved, &function](const FieldTensor& g) { return g * conj(function.derivative(*saved)); })
      .output();
}

FieldTensor pow(const FieldTensor& base, const FieldTensor& exponent) {
  if (!base.is_complex && !exponent.is_complex) return power(base.data, exponent.data);
  const FieldType type = result_type(std::array{base, exponent});
  const FieldTensor z = to(base, type);
  if (const auto number = exponent.as_number()) {
    if (FieldTensor out = simple_power(z, *number)) return out;
  }
  const FieldTensor w = to(exponent, type);
  const FieldTensor out = evaluate(power_from_logarithm, evaluate(log_of, z), w);
  const auto for_base = [z = FieldSaved(z), w = FieldSaved(w)](const FieldTensor& g) {
    return where(eq(*w, 0), 0, g * conj(*w * pow(*z, *w - ne(*w, 0))));
  };
  const auto for_exponent = [z = FieldSaved(z), w = FieldSaved(w), y = FieldSaved::output(out)](const FieldTensor& g) {
    const Tensor is_flat = logical_and(eq(*z, 0), logical_and(eq(imag(*w), 0), ge(real(*w), 0)));
    return g * conj(*y * log(where(is_flat, 1, *z)));
  };
  return FieldHistory("pow", out).input(z, for_base).input(w, for_exponent).output();
}

FieldTensor sinc(const FieldTensor& input) {
  if (!input.is_complex) return sinc(input.data, Into::New);
  const Tensor is_zero = eq(input, 0);
  const FieldTensor turned = where(is_zero, 1, input) * std::numbers::pi;
  return where(is_zero, 1, holomorphic(Op::sin, turned) / turned);
}

}  // namespace tw::any_field
