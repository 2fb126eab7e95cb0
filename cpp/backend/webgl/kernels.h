#pragma once

#include "core/commands.h"
#include "lowering/contraction.h"

namespace tw::webgl {

/// The elements in a temporary of a command that is decomposed in chunks. At 32 MB, the draws of a chunk outweigh the
/// calls around them.
inline constexpr int64_t kChunkElements = 1 << 23;

void run(const Map& command);
void run(const Iota& command);
void run(const Random& command);
void run(const Reduce& command);
void run(const Moments& command);
void run(const Scan& command);
/// `Scan` for a product of floats.
void running_product(const View& values);
void run(const Sort& command);
void run(const Resample& command);
void run(const Gather& command);
void run(const Scatter& command);
void run(const ReduceSegments& command);
void run(const SampledProduct& command);
void run(const Fourier& command);
void run(const Convolution& command);
void run(const QuantizedGemm& command);
/// A copy with whole texels along its last dimension. It costs one pass, and saves three fetches in four afterwards.
View aligned_copy(const View& view, bool is_cached);

void contract(const Contraction& product);

/// The function of glsl/prelude.glsl that combines two vectors.
constexpr std::string_view combiner(std::optional<Reduction> reduction) {
  constexpr std::array<std::string_view, 4> kNames{"add", "multiply", "larger", "smaller"};
  return reduction ? kNames[static_cast<int>(*reduction)] : "replace";
}

}  // namespace tw::webgl
