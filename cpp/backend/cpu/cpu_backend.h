#pragma once

namespace tw::cpu {

/// Makes the 'cpu' device available.
void install();

bool uses_relaxed_simd();

}  // namespace tw::cpu
