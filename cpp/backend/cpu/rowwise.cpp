// Kernels that make several passes over one contiguous float32 row while it is in the cache.
#include <functional>

#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/reduction.h"
#include "backend/cpu/simd/special_functions.h"
#include "backend/cpu/thread_pool.h"
#include "lowering/decompose.h"

namespace tw::cpu {
namespace {

constexpr int kStep = kLanes<float>;

/// Longer rows leave the cache, and are better shared among threads.
bool has_short_rows(const View& input) {
  return input.dtype() == DType::Float32 && input.shape[2] == 1 && input.shape[1] <= 1 << 16;
}

template <class Body>
void for_each_row(const View& input, const Body& body) {
  parallel_ranges(input.shape[0], 2 * input.shape[1], [&](int64_t begin, int64_t end, Scratch&) {
    for (int64_t row = begin; row < end; ++row)
      body(row, input.data<float>() + row * input.shape[1], static_cast<int>(input.shape[1]));
  });
}

/// Writes `function(i)`, the vector at position `i`, along a row. It is a function of its own, so that the loop has all
/// the registers.
template <class Function>
HWY_NOINLINE HWY_FLATTEN void write_row(float* to, int size, Function function) {
  const int whole = size & -kStep;
  for (int i = 0; i < whole; i += kStep) store<float>(function(i), to + i);
  if (whole < size) hn::StoreN(function(whole), F32(), to + whole, size - whole);
}

float sum_of(const float* values, int size) { return reduce_run(std::plus(), values, size); }

}  // namespace

void run(const FindExtreme& command) {
  if (!has_short_rows(command.input)) return decompose(command);
  visit_reduction<float>(command.reduction, [&](auto combine) {
    for_each_row(command.input, [&](int64_t row, const float* values, int size) {
      const Floats best = splat(F32(), reduce_run(combine, values, size));
      // A match comes before the end of the row, so lanes beyond it never decide.
      for (int i = 0;; i += kStep) {
        const Floats x = load(values + i);
        const auto found = hn::Or(x == best, x != x);
        if (hn::AllFalse(F32(), found)) continue;
        command.out.data<int32_t>()[row] = i + static_cast<int>(hn::FindKnownFirstTrue(F32(), found));
        return;
      }
    });
  });
}

void run(const Softmax& command) {
  if (!has_short_rows(command.input)) return decompose(command);
  for_each_row(command.input, [&](int64_t row, const float* values, int size) {
    const F32 d;
    float* out = command.out.data<float>() + row * size;
    // Whether or not this keeps a NaN, the sum below does.
    const Floats peak = splat(d, reduce_run([](Floats a, Floats b) { return at_least(a, b); }, values, size));
    write_row(out, size, [=](int i) { return decay(F32(), load(values + i) - peak); });
    const float total = sum_of(out, size);
    const Floats factor = splat(d, command.logarithmic ? std::log(total) : 1 / total);
    if (command.logarithmic) return write_row(out, size, [=](int i) { return load(values + i) - peak - factor; });
    write_row(out, size, [=](int i) { return load(out + i) * factor; });
  });
}

void run(const Normalize& command) {
  if (!has_short_rows(command.input.unsqueeze(2))) return decompose(command);
  const float* weight = command.weight ? command.weight.data<float>() : nullptr;
  const float* bias = command.bias ? command.bias.data<float>() : nullptr;
  for_each_row(command.input, [&](int64_t row, const float* values, int size) {
    const F32 d;
    float* out = command.out.data<float>() + row * size;
    const auto count = static_cast<float>(size);
    const Floats mean = splat(d, command.centred ? sum_of(values, size) / count : 0);
    write_row(out, size, [=](int i) { return (load(values + i) - mean) * (load(values + i) - mean); });
    const Floats gain = splat(d, 1 / std::sqrt(sum_of(out, size) / count + static_cast<float>(command.eps)));
    write_row(out, size, [=](int i) {
      const Floats standard = (load(values + i) - mean) * gain;
      const Floats scaled = weight != nullptr ? standard * load(weight + i) : standard;
      return bias != nullptr ? scaled + load(bias + i) : scaled;
    });
  });
}

}  // namespace tw::cpu
