#pragma once

#include "backend/webgl/shader.h"

namespace tw::webgl {

/// Runs the shader over all of out's storage, having defined `OUT_SHIFT` and `ENCODE` for it.
/// `fragment_cost` is roughly the number of operations that a fragment takes.
void draw(Shader& shader, const View& out, int64_t fragment_cost = 1);

}  // namespace tw::webgl
