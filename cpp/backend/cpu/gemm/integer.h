// Exact products of 16-bit integers and bytes. The bytes are read where they lie, so a weight has no packed copy.
#pragma once

#include <functional>

#include "backend/cpu/gemm/epilogue.h"
#include "lowering/contraction.h"

namespace tw::cpu {

inline constexpr int kMaxIntegerDepth = 1 << 15;

/// A finished block of a product, in a task's scratch memory.
struct IntegerSums {
  OutputBlock block;
  int width;  ///< The distance between rows: a whole number of vectors.
  int32_t* sums;
  float* floats;            ///< Room for as many floats.
  const int32_t* row_sums;  ///< The sum of each row of `a`, which a zero point or an offset of `b` multiplies.
};

/// Multiplies an int16 `a` by `b`, whose columns are runs of bytes: signed if it is int8, and otherwise unsigned. It
/// leaves the epilogue and the output to `finish`.
void contract_integers(const Contraction& product, const std::function<void(const IntegerSums&)>& finish);

}  // namespace tw::cpu
