#pragma once

#include "core/commands.h"

namespace tw::webgpu {

inline bool is_computation(const Command& command) {
  return !std::holds_alternative<Transfer>(command) && !std::holds_alternative<Require>(command);
}

/// Launches the kernels of a computation.
void compute(const Command& command);

}  // namespace tw::webgpu
