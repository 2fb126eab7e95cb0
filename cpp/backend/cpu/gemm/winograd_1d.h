#pragma once

#include "core/commands.h"

namespace tw::cpu {

/// Runs a 1-d convolution with a fixed weight in fewer multiplications. Returns false if the work does not suit that.
bool try_winograd_1d(const Convolution& command);

}  // namespace tw::cpu
