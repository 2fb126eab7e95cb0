// Decomposes a command into simpler ones and dispatches them, for a back end or a shape that has no kernel for it.
#pragma once

#include "core/commands.h"

namespace tw {

void decompose(const FindExtreme& command);
void decompose(const Softmax& command);
void decompose(const Normalize& command);
/// Splits a two-axis `Resample` into one command for each axis.
void decompose(const Resample& command);

/// The `Map` that applies an epilogue to a finished product.
Map epilogue_as_map(const Epilogue& epilogue, const View& product, const View& out);

}  // namespace tw
