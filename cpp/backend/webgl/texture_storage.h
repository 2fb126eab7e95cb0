#pragma once

#include "backend/webgl/faults.h"
#include "backend/webgl/texture_pool.h"
#include "core/view.h"

namespace tw::webgl {

/// Where the tiles of a product lie in an array texture: `fold` rows of tiles side by side, `columns` texels each.
struct Tiling {
  int columns;
  int fold;
};

/// Elements in a flat texture: texel t holds elements 4t to 4t + 3, in rows of 2^`shift` texels.
/// A storage that nothing has written has no texture yet, and reads as zeros.
class TextureStorage final : public Storage {
 public:
  TextureStorage(DType dtype, int64_t count);
  /// The same with rows of a chosen width, which the GPU must allow.
  TextureStorage(DType dtype, int64_t count, int shift);
  /// The output of the contraction shader, which only `Map` reads. Rows of its virtual matrix have 2^`shift` texels.
  TextureStorage(DType dtype, int shift, int64_t rows, const Tiling& tiling);
  /// An image as a browser uploads it: a pixel to a texel, in bytes.
  TextureStorage(int shift, int height);
  ~TextureStorage() override;

  static TextureStorage& of(const View& view) { return static_cast<TextureStorage&>(view.storage->owner()); }

  /// Whether a fault has taken its elements. Reading it then throws, until all of it has been written again.
  bool is_lost() const override { return is_invalidated(written_); }
  bool is_written() const { return texture_.id != 0 || is_lost(); }
  bool is_tiled() const { return format.layers > 0; }
  const Texture& texture();
  /// A shader cannot read the texture that it draws to, so every write fills a new one, which then takes over.
  void replace_texture(const Texture& texture);

  const int shift;
  const Tiling tiling{};
  const TextureFormat format;

 private:
  Texture texture_;
  WriteId written_ = next_write_id();
};

}  // namespace tw::webgl
