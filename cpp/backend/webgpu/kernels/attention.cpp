#include "backend/webgpu/kernels/kernels.h"
#include "lowering/decompose.h"
#include "wgsl/sources.h"

namespace tw::webgpu {

void run(const Attention& command) {
  const auto& [query, key, value, mask, is_causal, scale] = command.operands;
  const int rows = query.rank() - 2;
  const int columns = rows + 1;
  const int64_t queries = query.shape[rows];
  const int64_t keys = key.shape[rows];
  const int64_t depth = query.shape[columns];
  const int64_t width = value.shape[columns];
  // The fused kernel reads every key once for each four queries. With many of both, tiled products are faster.
  const bool is_large = queries >= 64 && queries * keys >= 1 << 18;
  if (is_large || std::max(depth, width) > Shader::kThreads) return decompose(command, kChunkElements);

  const Dims batch = query.shape.first(rows);
  const Dims mask_strides = mask ? mask.strides : Dims::filled(query.rank(), 0);
  Shader shader("attention", wgsl::attention, DType::Float32);
  shader.argument("queries", queries).argument("keys", keys).argument("depth", depth).argument("width", width);
  shader.axes("batch_axes", batch, {query.strides.first(rows), key.strides.first(rows), value.strides.first(rows)});
  shader.input("query", query).argument("query_stride", query.strides[rows]);
  shader.argument("query_depth_stride", query.strides[columns]);
  shader.quad_input("key", key).argument("key_stride", key.strides[rows]);
  shader.argument("key_depth_stride", key.strides[columns]).argument("has_key_quads", has_quads_along(key, columns));
  shader.input("value", value).argument("value_stride", value.strides[rows]);
  shader.argument("value_width_stride", value.strides[columns]);
  shader.optional_input("mask", mask, 0).constant("IS_MASK_BOOLEAN", mask && mask.dtype() == DType::Bool);
  shader.axes("mask_batch_axes", batch, {mask_strides.first(rows)});
  shader.argument("mask_query_stride", mask_strides[rows]).argument("mask_key_stride", mask_strides[columns]);
  shader.argument("is_causal", is_causal).float_argument("scale", scale).output("out", command.out);
  shader.launch(numel(batch) * ceil_div(queries, 4));
}

}  // namespace tw::webgpu
