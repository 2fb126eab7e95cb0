#include "ops/divisors.h"

#include "ops/copying.h"

namespace tw {
namespace {

/// Euclid's algorithm, for as many steps as any pair can need, so that no value is read back. Its sign is arbitrary.
Tensor common_divisor(const Tensor& input, const Tensor& other) {
  const DType dtype = result_type(std::array{input, other});
  check(is_integer(dtype), kInvalidDType, "expected integers, but got ", dtype);
  const int bits = std::min(8 * item_size(dtype), capabilities(common_device({input, other})).integer_bits);
  // The slowest pairs are Fibonacci numbers, which grow by 0.69 bits a step.
  const int steps = bits * 3 / 2;
  Tensor a = to(input, dtype);
  Tensor b = to(other, dtype);
  for (int step = 0; step < steps; ++step) {
    a = pointwise("gcd", Typing::Any, [](Term x, Term y) { return where(y, fmod(x, y), x); }, a, b);
    std::swap(a, b);
  }
  // One of the two is zero by now.
  return a + b;
}

}  // namespace

Tensor gcd(const Tensor& input, const Tensor& other, Into into) {
  const auto formula = [](Term /*overwritten*/, Term divisor) { return abs(divisor); };
  return pointwise("gcd", Typing::Any, into, formula, input, common_divisor(input, other));
}

Tensor lcm(const Tensor& input, const Tensor& other, Into into) {
  const auto formula = [](Term a, Term b, Term divisor) { return abs(quotient(a, where(divisor, divisor, 1)) * b); };
  return pointwise("lcm", Typing::Any, into, formula, input, other, common_divisor(input, other));
}

}  // namespace tw
