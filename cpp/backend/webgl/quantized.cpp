#include "backend/webgl/kernels.h"
#include "backend/webgl/map.h"
#include "backend/webgl/texels.h"
#include "glsl/sources.h"
#include "lowering/decompose.h"

namespace tw::webgl {

void run(const QuantizedGemm& command) {
  const auto& [a, weight, epilogue, may_quantize_a, out] = command;
  // Each row unpacks the whole weight again. With more, it is quicker to dequantise it once for the tiled product.
  constexpr int64_t kMostGemvRows = 16;
  const int64_t groups = weight.scales.shape[1];
  const int64_t group_words = weight.codes.shape[1] / groups;
  if (a.shape[0] > kMostGemvRows || group_words % 4 != 0 || !has_texels_along(a, 1) ||
      !has_texels_along(weight.codes, 1)) {
    return decompose(command, kChunkElements);
  }

  const int64_t column_texels = ceil_div(weight.rows(), 4);
  Shader shader(glsl::map, out.dtype());
  shader.input("a", a)
      .input("codes", weight.codes, DType::UInt32)
      .input("scales", weight.scales)
      .input("shifts", weight.offsets);
  shader.variant("BITS", weight.bits).size("GROUPS", groups).size("GROUP_TEXELS", group_words / 4);
  shader.size("COLUMNS", weight.rows()).size("COLUMN_TEXELS", column_texels).size("DEPTH_TEXELS", weight.columns() / 4);
  const View sums{out.storage, 0, out.shape, {4 * column_texels, 1}};
  draw_fused(shader, glsl::quantized_gemv, 8 * weight.columns(), epilogue_as_map(epilogue, sums, out));
}

}  // namespace tw::webgl
