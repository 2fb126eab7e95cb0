#pragma once

#include "core/access_plan.h"
#include "core/commands.h"
#include "lowering/contraction.h"

namespace tw::cpu {

void run(const Map& command);
/// Runs a `Map` that is one cheap op on a contiguous tensor and scalars. Returns false for any other.
bool try_simple_map(const Map& command, const AccessPlan& plan);
void run(const Iota& command);
void run(const Random& command);
void run(const Reduce& command);
void run(const FindExtreme& command);
void run(const Softmax& command);
void run(const Moments& command);
void run(const Normalize& command);
void run(const Scan& command);
void run(const Sort& command);
void run(const Resample& command);
/// Runs a two-axis `Resample` in one pass. Returns false if its windows are too large for that.
bool try_resample_2d(const Resample& command);
void run(const Gather& command);
void run(const Scatter& command);
void run(const ReduceSegments& command);
void run(const SampledProduct& command);
void run(const Fourier& command);
void run(const MatrixRoutine& command);
void run(const Convolution& command);
void run(const Dequantize& command);
void run(const QuantizedGemm& command);
void run(const IntegerGemm& command);
void run(const IntegerConvolution& command);
void run(const Attention& command);
void run(const AttentionGradient& command);
void contract(const Contraction& product);

}  // namespace tw::cpu
