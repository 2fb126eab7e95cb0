#include "backend/webgl/texture_storage.h"

#include <bit>

#include "backend/gpu/narrowing.h"
#include "backend/webgl/context.h"

namespace tw::webgl {
namespace {

int64_t texel_count(int64_t elements) { return std::max<int64_t>(1, ceil_div(elements, 4)); }
int64_t stored_bytes(DType dtype, int64_t count) { return count * (is_16_bit_float(dtype) ? 2 : 4); }

/// Nearly square, since GPUs shade and cache in two-dimensional blocks.
int row_shift(DType dtype, int64_t count) {
  gpu::refuse_float64(dtype, Device::WebGl);
  check_not_lost();
  const int64_t side = context().options.max_texture_size;
  check(count <= 4 * side * side, kLimitExceeded, "a tensor of ", count, " elements does not fit in this GPU's ", side,
        " by ", side, " textures, which hold at most ", 4 * side * side);
  return (std::bit_width(static_cast<uint64_t>(texel_count(count) - 1)) + 1) / 2;
}

}  // namespace

TextureStorage::TextureStorage(DType dtype, int64_t count) : TextureStorage(dtype, count, row_shift(dtype, count)) {}

TextureStorage::TextureStorage(DType dtype, int64_t count, int shift)
    : Storage(Device::WebGl, dtype, count, stored_bytes(dtype, count)),
      shift(shift),
      format{1 << shift, static_cast<int>(ceil_div(texel_count(count), int64_t{1} << shift)), 0,
             static_cast<int>(stored_bytes(dtype, 1))} {}

TextureStorage::TextureStorage(DType dtype, int shift, int64_t rows, const Tiling& tiling)
    : Storage(Device::WebGl, dtype, 4 * rows << shift, stored_bytes(dtype, 4 * rows * tiling.columns)),
      shift(shift),
      tiling(tiling),
      format{tiling.columns * tiling.fold, static_cast<int>(ceil_div(rows / context().tile_rows, tiling.fold)),
             context().tile_rows, 4} {}

TextureStorage::TextureStorage(int shift, int height)
    : Storage(Device::WebGl, DType::UInt8, int64_t{4} * height << shift, int64_t{4} * height << shift),
      shift(shift),
      format{1 << shift, height, 0, 1} {}

TextureStorage::~TextureStorage() { replace_texture({}); }

const Texture& TextureStorage::texture() {
  check_intact(written_);
  if (!is_written()) {
    replace_texture(context().textures.acquire(format));
    const std::array<GLuint, 4> zeros{};
    glBindFramebuffer(GL_FRAMEBUFFER, texture_.framebuffer);
    glClearBufferuiv(GL_COLOR, 0, zeros.data());
  }
  return texture_;
}

void TextureStorage::replace_texture(const Texture& texture) {
  const Texture previous = std::exchange(texture_, texture);
  const WriteId written = std::exchange(written_, next_write_id());
  if (previous.id == 0 || is_from_lost_context(written)) return;
  is_invalidated(written) ? delete_texture(previous) : context().textures.release(previous);
}

}  // namespace tw::webgl
