#include "ops/divisors.h"

#include "ops/copying.h"
#include "ops/reductions.h"
#include "ops/transfer.h"

namespace tw {
namespace {

/// Euclid's algorithm. The result's sign is arbitrary.
Tensor common_divisor(const Tensor& input, const Tensor& other) {
  const DType dtype = result_type(std::array{input, other});
  check(is_integer(dtype), kInvalidDType, "expected integers, but got ", dtype);
  const Capabilities device = capabilities(common_device({input, other}));
  const int bits = std::min(8 * item_size(dtype), device.integer_bits);
  // The slowest pairs are Fibonacci numbers, which grow by 0.69 bits a step.
  const int steps = bits * 3 / 2;
  // Stopping sooner takes a read, which would wait for a GPU, or keep a function from being compiled.
  const bool may_stop = device.has_host_memory && StorageWatcher::current == nullptr;
  Tensor a = to(input, dtype);
  Tensor b = to(other, dtype);
  for (int step = 0; step < steps; ++step) {
    a = pointwise("gcd", Typing::Any, [](Term x, Term y) { return where(y, fmod(x, y), x); }, a, b);
    std::swap(a, b);
    if (may_stop && step % 4 == 3 && read_integer(any(logical_and(a, b))) == 0) break;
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
