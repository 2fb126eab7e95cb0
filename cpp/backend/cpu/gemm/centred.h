// The left operand of an integer product, as its kernel takes it.
#pragma once

#include <vector>

#include "core/commands.h"

namespace tw::cpu {

struct CentredOperand {
  View values;  ///< int16: the operand's values less their zero point, in the same order in memory.
  float scale;
};

/// Takes an operand with one zero point and one scale, or one of float32, which it quantises.
CentredOperand centre(const IntegerOperand& operand);

struct RoundedRows {
  View values;                ///< int16.
  std::vector<float> scales;  ///< Powers of two, or NaN for a row that is not finite.
};

/// Rounds each row of a contiguous float32 matrix to integers of at most 2^`magnitude_bits`.
RoundedRows round_rows(const View& matrix, int magnitude_bits);

}  // namespace tw::cpu
