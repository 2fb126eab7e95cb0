#pragma once

#include "backend/webgl/shader.h"
#include "core/commands.h"

namespace tw::webgl {

/// Draws a kernel and the map that follows it in one pass. The map's first input is not stored, and its view gives only
/// strides: `source` defines `V fused_texel(int texel)` to compute it, from the arguments that `shader` already has.
void draw_fused(Shader& shader, std::string_view source, int64_t fragment_cost, const Map& command);

}  // namespace tw::webgl
