#pragma once

#include "core/access_plan.h"
#include "core/commands.h"
#include "lowering/contraction.h"

namespace tw::cpu {

void run(const Map& command);
/// Runs a `Map` that is one cheap op of a contiguous tensor and numbers, and says whether it was.
bool try_simple_map(const Map& command, const AccessPlan& plan);
void run(const Iota& command);
void run(const Random& command);
void run(const Reduce& command);
void run(const FindExtreme& command);
void run(const Softmax& command);
void run(const Normalize& command);
void run(const Scan& command);
void run(const Sort& command);
void run(const Resample& command);
/// Runs a `Resample` that has two tables, if its windows are small, and says whether it did.
bool try_windows(const Resample& command);
void run(const Gather& command);
void run(const Scatter& command);
void run(const ReduceSegments& command);
void run(const SampledProduct& command);
void run(const Convolution& command);
void contract(const Contraction& product);

}  // namespace tw::cpu
