// Kernels that make several passes over one contiguous float32 row while it is in the cache.
#include "cpu/combine.h"
#include "cpu/kernels.h"
#include "cpu/thread_pool.h"
#include "elementwise/in_passes.h"
#include "elementwise/special_functions.h"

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

/// A function of its own, so that the loop has all the registers.
template <class Function>
HWY_NOINLINE void map_row(const float* from, float* to, int size, Function function) {
  float rest[kStep];
  const int whole = size & -kStep;
  // The last, partial vector is made in `rest`, by the same code.
  for (int i = 0; i < size; i += kStep) store<float>(function(load(from + i)), i < whole ? to + i : rest);
  std::copy(rest, rest + (size - whole), to + whole);
}

}  // namespace

void run(const FindExtreme& command) {
  if (!has_short_rows(command.input)) return run_in_passes(command);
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
  if (!has_short_rows(command.input)) return run_in_passes(command);
  for_each_row(command.input, [&](int64_t row, const float* values, int size) {
    const F32 d;
    float* out = command.out.data<float>() + row * size;
    // Whether or not this keeps a NaN, the sum below does.
    const Floats peak = splat(d, reduce_run([](Floats a, Floats b) { return hn::Max(a, b); }, values, size));
    map_row(values, out, size, [peak](Floats x) { return exponential(F32(), x - peak); });
    const float total = reduce_run([](Floats a, Floats b) { return a + b; }, out, size);
    const Floats factor = splat(d, command.logarithmic ? std::log(total) : 1 / total);
    if (command.logarithmic) return map_row(values, out, size, [=](Floats x) { return x - peak - factor; });
    map_row(out, out, size, [=](Floats x) { return x * factor; });
  });
}

}  // namespace tw::cpu
