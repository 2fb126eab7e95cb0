// Commands as several simpler ones, for a back end or a shape with no kernel of its own.
#pragma once

#include "core/commands.h"

namespace tw {

void run_in_passes(const FindExtreme& command);
void run_in_passes(const Softmax& command);
void run_in_passes(const Normalize& command);
/// For one with `inner_taps`.
void run_in_passes(const Resample& command);

/// An epilogue as a pass of its own.
Map applying(const Epilogue& epilogue, const View& product, const View& out);

}  // namespace tw
