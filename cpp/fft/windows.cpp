#include "fft/windows.h"

#include <numbers>

#include "elementwise/term.h"
#include "ops/creation.h"
#include "ops/transfer.h"

namespace tw::fft {
namespace {

using Formula = std::function<Term(Term)>;

/// `formula` of 0 to count - 1. It runs on the CPU in float64, so that every device gets the correctly rounded values.
Tensor tabulate(int64_t count, DType dtype, Device device, const Formula& formula) {
  check(is_floating(dtype), kInvalidDType, "dtype must be a floating-point one, but is ", dtype);
  const View table = View::empty({count}, dtype, Device::Cpu);
  map(table, DType::Float64, formula, iota(count, Device::Cpu).view());
  return Tensor(on_device(table, device));
}

/// `shape` takes a position from -1 to 1.
Tensor window(int64_t length, bool periodic, DType dtype, Device device, const Formula& shape) {
  const int64_t span = periodic ? length : length - 1;
  return tabulate(length, dtype, device, [&](Term i) { return length == 1 ? i + 1 : shape((2 * i - span) / span); });
}

Term cos_pi(Term x) { return cos(x * std::numbers::pi); }

}  // namespace

Tensor hamming_window(int64_t length, bool periodic, double alpha, double beta, DType dtype, Device device) {
  return window(length, periodic, dtype, device, [&](Term x) { return alpha + beta * cos_pi(x); });
}

Tensor hann_window(int64_t length, bool periodic, DType dtype, Device device) {
  return hamming_window(length, periodic, 0.5, 0.5, dtype, device);
}

Tensor blackman_window(int64_t length, bool periodic, DType dtype, Device device) {
  // 0.42 + 0.5 cos(πx) + 0.08 cos(2πx), factored so that its ends are exactly 0.
  return window(length, periodic, dtype, device, [](Term x) {
    const Term cosine = cos_pi(x);
    return (1 + cosine) * (0.34 + 0.16 * cosine);
  });
}

Tensor bartlett_window(int64_t length, bool periodic, DType dtype, Device device) {
  return window(length, periodic, dtype, device, [](Term x) { return 1 - abs(x); });
}

Tensor kaiser_window(int64_t length, bool periodic, double beta, DType dtype, Device device) {
  return window(length, periodic, dtype, device, [&](Term x) {
    // I0 itself overflows for a large beta, though the ratio does not.
    const Term peak = x.constant(std::abs(beta));
    const Term argument = peak * sqrt((1 - x) * (1 + x));
    return i0e(argument) / i0e(peak) * exp(argument - peak);
  });
}

Tensor fftfreq(int64_t size, double spacing, DType dtype, Device device) {
  const double duration = static_cast<double>(size) * spacing;
  return tabulate(size, dtype, device, [&](Term k) { return where(lt(2 * k, size), k, k - size) / duration; });
}

Tensor rfftfreq(int64_t size, double spacing, DType dtype, Device device) {
  const double duration = static_cast<double>(checked_numel({size})) * spacing;
  return tabulate(size / 2 + 1, dtype, device, [&](Term k) { return k / duration; });
}

}  // namespace tw::fft
