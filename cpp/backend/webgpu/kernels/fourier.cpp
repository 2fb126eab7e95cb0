#include "lowering/fourier.h"

#include "backend/webgpu/kernels/kernels.h"
#include "wgsl/sources.h"

namespace tw::webgpu {
namespace {

/// The complex numbers that a workgroup transforms. Two such blocks fill WebGPU's default 16 KB of shared memory.
constexpr int64_t kFourierBlock = 1024;

/// Declares what wgsl/complex_pairs.wgsl uses.
void add_complex_operands(Shader& shader, const auto& work, const View& factors) {
  shader.include(wgsl::complex_pairs).input("source", work.input).input("factors", factors).output("out", work.out);
  shader.float_argument("sign", work.inverse ? -1 : 1).float_argument("scale", work.scale);
}

void launch_stage(const FourierStage& stage) {
  const int64_t width = std::min(kFourierBlock / stage.radix, stage.columns());
  Shader shader("fourier_stage", wgsl::fourier_stage, stage.out.dtype());
  add_complex_operands(shader, stage, stage.twiddles ? stage.twiddles : stage.roots);
  shader.constant("BLOCK", kFourierBlock).input("roots", stage.roots);
  shader.argument("radix", stage.radix).argument("rest", stage.rest).argument("inner", stage.inner);
  shader.argument("width", width).argument("columns", stage.columns()).launch(ceil_div(stage.columns(), width));
}

void launch_modulation(const Modulation& modulation) {
  const Dims& shape = modulation.out.shape;
  Shader shader("modulation", wgsl::modulation, modulation.out.dtype());
  add_complex_operands(shader, modulation, modulation.factors);
  shader.argument("mode", static_cast<int>(modulation.mode)).argument("source_size", modulation.input.shape[1]);
  shader.argument("size", shape[1]).argument("inner", shape[2]).launch_over(modulation.out.numel() / 2);
}

}  // namespace

void run(const Fourier& command) {
  // Unless a block holds whole lines, it should have four columns, whose 32 bytes a GPU reads at once.
  const bool holds_lines = command.out.shape[2] == 1 && command.size() <= kFourierBlock;
  FourierLowering{launch_stage, launch_modulation, holds_lines ? kFourierBlock : kFourierBlock / 4}(command);
}

}  // namespace tw::webgpu
