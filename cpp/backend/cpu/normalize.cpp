// Layer and RMS normalisation, with the corrected two-pass algorithm for the variance: the second pass sums the
// deviations from the first pass's mean as well as their squares, and that sum measures the mean's rounding error.
#include "backend/cpu/kernels.h"
#include "backend/cpu/rows.h"
#include "lowering/decompose.h"

namespace tw::cpu {
namespace {

struct DeviationSums {
  double sum = 0;
  double squares = 0;
};

HWY_INLINE DeviationSums sum_deviations(const float* values, int size, float from) {
  constexpr int kStep = kLanes<float>;
  const F32 d;
  const Floats centre = splat(d, from);
  DeviationSums total;
  for (int start = 0; start < size; start += kSummationBlock) {
    const int stop = std::min(size, start + kSummationBlock);
    Floats sums = zero(d);
    Floats squares = zero(d);
    int i = start;
    // Four vectors are summed among themselves first, which hides the latency of an addition.
    for (; i + 4 * kStep <= stop; i += 4 * kStep) {
      const Floats a = load(values + i) - centre;
      const Floats b = load(values + i + kStep) - centre;
      const Floats c = load(values + i + 2 * kStep) - centre;
      const Floats e = load(values + i + 3 * kStep) - centre;
      sums = sums + ((a + b) + (c + e));
      squares = squares + (multiply_add(a, a, b * b) + multiply_add(c, c, e * e));
    }
    for (; i < stop; i += kStep) {
      const Floats a = hn::IfThenElseZero(hn::FirstN(d, stop - i), load(values + i) - centre);
      sums = sums + a;
      squares = multiply_add(a, a, squares);
    }
    total.sum += hn::ReduceSum(d, sums);
    total.squares += hn::ReduceSum(d, squares);
  }
  return total;
}

/// For a row whose sums overflow or underflow in float32. It leaves out the weight and the bias.
HWY_NOINLINE void standardize_in_float64(const Normalize& command, const float* values, int size, float* out) {
  double mean = 0;
  for (int i = 0; command.centred && i < size; ++i) mean += values[i];
  mean /= size;
  double squares = 0;
  for (int i = 0; i < size; ++i) squares += (values[i] - mean) * (values[i] - mean);
  const double gain = 1 / std::sqrt(squares / size + command.eps);
  for (int i = 0; i < size; ++i) out[i] = static_cast<float>((values[i] - mean) * gain);
}

}  // namespace

void run(const Normalize& command) {
  if (!has_short_rows(command.input.unsqueeze(2))) return decompose(command);
  const float* weight = command.weight ? command.weight.data<float>() : nullptr;
  const float* bias = command.bias ? command.bias.data<float>() : nullptr;
  const double share = 1 / static_cast<double>(command.input.shape[1]);
  for_each_row(command.input, [&](int64_t row, const float* values, int size) {
    float* out = command.out.data<float>() + row * size;
    const auto estimate = static_cast<float>(command.centred ? sum_row(values, size) * share : 0);
    const auto [sum, squares] = sum_deviations(values, size, estimate);
    const double correction = command.centred ? sum * share : 0;
    const double variance = std::max((squares - sum * correction) * share, 0.0) + command.eps;

    // The mean is kept in two floats, because its own rounding error may be as large as the deviations.
    auto mean = static_cast<float>(estimate + correction);
    float gain = 1 / std::sqrt(static_cast<float>(variance));
    auto offset = static_cast<float>((mean - (estimate + correction)) * gain);
    if (!(variance > 1e-30 && squares < 1e38)) {
      standardize_in_float64(command, values, size, out);
      std::tie(values, mean, gain, offset) = std::tuple(out, 0.F, 1.F, 0.F);
    }
    const Floats means = splat(F32(), mean);
    const Floats gains = splat(F32(), gain);
    const Floats offsets = splat(F32(), offset);
    write_row(out, size, [=](int i) {
      const Floats standard = multiply_add(load(values + i) - means, gains, offsets);
      const Floats scaled = weight != nullptr ? standard * load(weight + i) : standard;
      return bias != nullptr ? scaled + load(bias + i) : scaled;
    });
  });
}

}  // namespace tw::cpu
