// Commands as several simpler ones, for a back end or a shape with no kernel of its own.
#pragma once

#include "core/commands.h"

namespace tw {

void decompose(const FindExtreme& command);
void decompose(const Softmax& command);
void decompose(const Normalize& command);
/// For one with `inner_taps`.
void decompose(const Resample& command);

/// An epilogue as a pass of its own.
Map epilogue_as_map(const Epilogue& epilogue, const View& product, const View& out);

}  // namespace tw
