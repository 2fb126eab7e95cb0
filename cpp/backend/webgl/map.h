#pragma once

#include "backend/webgl/shader.h"
#include "core/commands.h"

namespace tw::webgl {

/// Draws a map whose first input is computed as it is needed, so that a kernel and its epilogue are one pass. That
/// input gives only strides. `source` defines `V computed(int texel)` from the arguments that `shader` already has.
void draw_computed(Shader& shader, std::string_view source, int64_t fragment_cost, const Map& command);

}  // namespace tw::webgl
