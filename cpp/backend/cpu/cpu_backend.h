#pragma once

#include <cstdint>

namespace tw::cpu {

/// Makes the 'cpu' device available.
void install();

bool uses_relaxed_simd();

/// Does `count` float32 multiply-adds that touch no memory. Benchmarks measure matrix products against its speed.
double multiply_add_in_registers(int64_t count);

}  // namespace tw::cpu
