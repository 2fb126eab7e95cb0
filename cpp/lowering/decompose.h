// Decomposes a command into simpler ones and dispatches them, for a back end or a shape that has no kernel for it.
#pragma once

#include <functional>

#include "core/commands.h"

namespace tw {

void decompose(const FindExtreme& command);
void decompose(const Softmax& command);
void decompose(const Normalize& command);
void decompose(const Dequantize& command);
void decompose(const IntegerGemm& command);
void decompose(const IntegerConvolution& command);
/// Splits a two-axis `Resample` into one command for each axis.
void decompose(const Resample& command);

// These work on a few queries, or a few rows of the weight, at a time. A temporary has about `chunk_elements` elements.
void decompose(const Attention& command, int64_t chunk_elements);
void decompose(const AttentionGradient& command, int64_t chunk_elements);
void decompose(const QuantizedGemm& command, int64_t chunk_elements);

/// Float32 values in uint8, with a 0-d zero point and scale, as ONNX's DynamicQuantizeLinear gives them.
IntegerOperand quantize_dynamically(const View& values);

/// Whether an integer product has the usual form, which is all that a kernel need handle: 8-bit operands, one zero
/// point and one scale for the left, and at most one of each for each column or output channel of the right.
bool has_usual_form(const IntegerGemm& command);
bool has_usual_form(const IntegerConvolution& command);

/// For a back end with a kernel for the sums alone. `multiply` gets `a` in int32, less its zero point, and writes the
/// contiguous int32 `sums`.
using IntegerKernel = std::function<void(const View& a, const IntegerOperand& b, const View& sums)>;
void decompose(const IntegerGemm& command, const IntegerKernel& multiply);

/// The `Map` that applies an epilogue to a finished product.
Map epilogue_as_map(const Epilogue& epilogue, const View& product, const View& out);

/// A back end with no kernel for such a command can run its parts.
template <class C>
concept Decomposable = requires(const C& command) { decompose(command); };

}  // namespace tw
