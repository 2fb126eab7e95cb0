#include <bit>

#include "backend/webgpu/kernels/kernels.h"
#include "core/backend.h"
#include "lowering/decompose.h"
#include "wgsl/sources.h"

namespace tw::webgpu {
namespace {

/// Both tables in one buffer, as wgsl/resample.wgsl reads them.
View upload_taps(const Taps& outer, const Taps& inner) {
  const View host =
      View::empty({2 * (std::ssize(outer.sources) + std::ssize(inner.sources))}, DType::Int32, Device::Cpu);
  auto* words = host.data<int32_t>();
  for (const Taps* taps : {&outer, &inner}) {
    for (size_t i = 0; i < taps->sources.size(); ++i) {
      *words++ = taps->sources[i];
      *words++ = std::bit_cast<int32_t>(taps->weights.empty() ? 1.0F : static_cast<float>(taps->weights[i]));
    }
  }
  View table = View::empty(host.shape, DType::Int32, Device::WebGpu);
  dispatch(Transfer{host, table});
  return table;
}

}  // namespace

void run(const Resample& command) {
  // One pass visits the product of the two widths, and two passes visit their sum.
  constexpr int64_t kMaxTapsInOnePass = 64;
  const auto& [mode, input, taps, chosen, out, inner_taps, inner_size] = command;
  if (inner_size > 0 && taps.width * inner_taps.width > kMaxTapsInOnePass) return decompose(command);
  const Taps identity{.width = 1, .sources = {0}};
  const Taps& inner = inner_size > 0 ? inner_taps : identity;
  const int64_t rest = input.shape[2] / std::max<int64_t>(inner_size, 1);
  const bool routes = mode == Resample::Mode::Route;

  Shader shader("resample", wgsl::resample, out.dtype());
  shader.constant("MODE", static_cast<int>(mode));
  shader.axes("elements", {input.shape[0], out.shape[1], inner.positions(), rest},
              {{input.shape[1] * input.shape[2], 0, 0, 1}, {0, 1, 0, 0}, {0, 0, 1, 0}});
  shader.input("source", input).argument("stride", input.shape[2]).argument("inner_stride", rest);
  shader.input("taps", upload_taps(taps, inner), DType::Int32).argument("width", taps.width);
  shader.argument("inner_table", 2 * std::ssize(taps.sources)).argument("inner_width", inner.width);
  shader.optional_input("chosen", routes ? chosen : View(), 0, DType::Int32);
  shader.output("winners", routes ? View() : chosen, DType::Int32).output("out", out).launch_over(out.numel());
}

}  // namespace tw::webgpu
