#pragma once

#include "backend/webgpu/kernels/shader.h"
#include "core/commands.h"
#include "lowering/contraction.h"

namespace tw::webgpu {

/// The elements in a temporary of a command that is decomposed in chunks: 64 MB, which fits WebGPU's default binding.
inline constexpr int64_t kChunkElements = 1 << 24;

void run(const Map& command);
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
void run(const Gather& command);
void run(const Scatter& command);
void run(const ReduceSegments& command);
void run(const SampledProduct& command);
void run(const Fourier& command);
void run(const Convolution& command);
void run(const QuantizedGemm& command);
void run(const IntegerGemm& command);
void run(const Attention& command);
void contract(const Contraction& product);

inline constexpr ContractionLowering kLowering{.contract = contract, .alignment = 4, .clips_windows = true};

/// Defines `finish(lines, columns, products, live)`, which applies the epilogue to four products and stores those that
/// are live. A column is a position along out's last dimension, and a line is a row-major index over the others.
void add_epilogue(Shader& shader, const Epilogue& epilogue, const View& out);

}  // namespace tw::webgpu
