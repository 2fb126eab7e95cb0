#include "backend/webgl/draw.h"
#include "backend/webgl/kernels.h"
#include "backend/webgl/texels.h"
#include "backend/webgl/transfer.h"
#include "glsl/sources.h"
#include "lowering/decompose.h"

namespace tw::webgl {
namespace {

template <class Stored, class T>
View upload_table(const std::vector<T>& entries, DType dtype) {
  const View host = View::empty({std::ssize(entries)}, dtype, Device::Cpu);
  std::ranges::copy(entries, host.data<Stored>());
  View table = View::empty(host.shape, dtype, Device::WebGl);
  upload(host, table);
  return table;
}

}  // namespace

void run(const Resample& command) {
  const auto& [mode, input, taps, chosen, out, inner_taps, inner_size] = command;
  if (inner_size > 0) return decompose(command);
  Shader shader(glsl::resample, out.dtype());
  shader.input("source", input).input("sources", upload_table<int32_t>(taps.sources, DType::Int32), DType::Int32);
  shader.size("SIZE", input.shape[1]).size("INNER", input.shape[2]).size("POSITIONS", out.shape[1]);
  shader.size("TAPS", taps.width).variant("WHOLE_TEXELS", has_texels_along(input, 2) && has_texels_along(out, 2));
  const int64_t cost = 32 * taps.width;

  if (mode == Resample::Mode::WeightedSum) {
    shader.define("WEIGHTED_SUM").input("weights", upload_table<float>(taps.weights, DType::Float32));
  } else if (mode == Resample::Mode::Route) {
    shader.define("ROUTE").input("chosen", chosen, DType::Int32);
  } else if (chosen) {
    draw(Shader(shader).define("WRITES_WINNER"), chosen, cost);
  }
  draw(shader, out, cost);
}

}  // namespace tw::webgl
