// Decomposes a command into simpler ones and dispatches them, for a back end or a shape that has no kernel for it.
#pragma once

#include "core/commands.h"

namespace tw {

void decompose(const FindExtreme& command);
void decompose(const Softmax& command);
void decompose(const Normalize& command);
void decompose(const Dequantize& command);
/// Splits a two-axis `Resample` into one command for each axis.
void decompose(const Resample& command);

// These work on a few queries, or a few rows of the weight, at a time. A temporary has about `chunk_elements` elements.
void decompose(const Attention& command, int64_t chunk_elements);
void decompose(const AttentionGradient& command, int64_t chunk_elements);
void decompose(const QuantizedGemm& command, int64_t chunk_elements);

/// The `Map` that applies an epilogue to a finished product.
Map epilogue_as_map(const Epilogue& epilogue, const View& product, const View& out);

/// A back end with no kernel for such a command can run its parts.
template <class C>
concept Decomposable = requires(const C& command) { decompose(command); };

}  // namespace tw
