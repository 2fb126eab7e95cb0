#include "backend/cpu/kernels.h"
#include "backend/cpu/rows.h"
#include "backend/cpu/simd/special_functions.h"
#include "lowering/decompose.h"

namespace tw::cpu {

void run(const Softmax& command) {
  if (!has_short_rows(command.input)) return decompose(command);
  for_each_row(command.input, [&](int64_t row, const float* values, int size) {
    const F32 d;
    float* out = command.out.data<float>() + row * size;
    // This maximum may drop a NaN, but the sum below keeps it.
    const Floats peak = splat(d, reduce_run([](Floats a, Floats b) { return at_least(a, b); }, values, size));
    write_row(out, size, [=](int i) { return exp_nonpositive(F32(), load(values + i) - peak); });
    const float total = sum_row(out, size);
    const Floats factor = splat(d, command.logarithmic ? std::log(total) : 1 / total);
    if (command.logarithmic) return write_row(out, size, [=](int i) { return load(values + i) - peak - factor; });
    write_row(out, size, [=](int i) { return load(out + i) * factor; });
  });
}

}  // namespace tw::cpu
