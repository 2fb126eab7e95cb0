// The left operand of an integer product, as its kernel takes it.
#pragma once

#include "core/commands.h"

namespace tw::cpu {

struct CentredOperand {
  View values;  ///< int16: the operand's values less their zero point, in the same order in memory.
  float scale;
};

/// Takes an operand with one zero point and one scale, or one of float32, which it quantises.
CentredOperand centre(const IntegerOperand& operand);

}  // namespace tw::cpu
