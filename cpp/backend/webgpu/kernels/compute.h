#pragma once

#include "core/commands.h"

namespace tw::webgpu {

/// Launches the kernels of any command but `Transfer` and `Require`, which are not computations.
void compute(const Command& command);

}  // namespace tw::webgpu
