// Depthwise convolution has a kernel of its own. Any other is a contraction.
#include <bit>

#include "backend/webgl/context.h"
#include "backend/webgl/kernels.h"
#include "backend/webgl/map.h"
#include "backend/webgl/texture_storage.h"
#include "core/backend.h"
#include "glsl/sources.h"
#include "lowering/decompose.h"

namespace tw::webgl {
namespace {

/// A depthwise filter's texels, as glsl/depthwise.glsl reads them.
struct FilterTexels {
  View view;
  int64_t tap_stride;
  int64_t odd_row_offset = 0;  ///< What a fragment in an odd row of the output adds to its texel's index.
  int64_t odd_row_start = 0;   ///< There, groups before this one are read from the second copy of the channels.
};

/// A GPU shades fragments in 2 × 2 quads, and fetches twice as fast if a quad's texels are adjacent too. Each tap
/// therefore gets two rows of a texture. The second is rotated, so that it lines up with the output's odd rows.
FilterTexels filter_texels(const View& filter, int64_t output_width) {
  // The copy is 6 to 12 times the size of the filter.
  constexpr int64_t kMaxTaps = 25;
  const int64_t taps = numel(filter.shape.first(2));
  const int64_t groups = ceil_div(filter.shape[2], 4);
  const int shift = std::bit_width(static_cast<uint64_t>(3 * groups - 1));
  const int64_t width = int64_t{1} << shift;
  if (taps > kMaxTaps || std::max(width, 2 * taps) > context().options.max_texture_size) {
    return {aligned_copy(filter, true), groups};
  }

  const int64_t rotation = output_width % groups;
  const auto pack = [&] {
    // One copy writes the channels twice over in each row, and starts the second row early, which rotates it.
    const View rows{make_ref<TextureStorage>(filter.dtype(), 8 * taps * width, shift),
                    0,
                    filter.shape.first(2) + Dims{2, 2, filter.shape[2]},
                    {8 * width * filter.shape[1], 8 * width, 4 * (width - rotation), 4 * groups, 1}};
    copy(filter.unsqueeze(2).unsqueeze(2).expand(rows.shape), rows);
    return rows.storage;
  };
  const Ref<Storage> texels = filter.storage->packed(filter.offset, filter.shape, filter.strides, 1 + rotation, pack);
  return {{texels, 0, {texels->count}, {1}}, 2 * width, width - rotation, rotation};
}

void draw_depthwise(const Convolution& command) {
  const auto [input, out, epilogue] = ChannelsLastOperands(command, 4);
  const View filter = command.weight.select(1, 0).move_dim(0, 2);
  const FilterTexels weights = filter_texels(filter, TextureStorage::of(out).format.width);
  const Dims padded = out.shape.with(3, round_up(command.groups, 4));
  Dims texel_strides = input.strides;
  for (int64_t& stride : texel_strides) stride /= 4;

  Shader shader(glsl::map, out.dtype());
  shader.input("source", input).sizes("SIZE", input.shape.slice(1, 3)).sizes("SOURCE_STRIDES", texel_strides);
  shader.input("weights", weights.view).size("TAP_STRIDE", weights.tap_stride);
  shader.size("ODD_ROW_OFFSET", weights.odd_row_offset).size("ODD_ROW_START", weights.odd_row_start);
  shader.sizes("KERNEL", filter.shape).sizes("STRIDE", command.sliding.stride);
  shader.sizes("PADDING", command.sliding.padding).sizes("DILATION", command.sliding.dilation);
  shader.size("ROWS", padded[1]).size("COLUMNS", padded[2]).size("GROUPS", padded[3] / 4);
  const View sums{out.storage, 0, out.shape, contiguous_strides(padded)};
  draw_fused(shader, glsl::depthwise, 16 * numel(filter.shape.first(2)), epilogue_as_map(epilogue, sums, out));
}

}  // namespace

void run(const Convolution& command) {
  const bool has_own_taps = !command.weight.strides.contains(0);
  is_depthwise_2d(command) && has_own_taps ? draw_depthwise(command) : ContractionLowering{contract, 4}(command);
}

}  // namespace tw::webgl
