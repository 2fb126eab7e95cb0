#pragma once

#include <GLES3/gl3.h>

#include <cstdint>
#include <list>

namespace tw::webgl {

/// Every texture holds unsigned words, which shaders reinterpret. That keeps NaNs and integers bit-exact, and needs no
/// extension to render to.
struct TextureFormat {
  int width;
  int height;
  int layers;  ///< 0 for a plain 2D texture.
  int element_bytes;

  bool operator==(const TextureFormat&) const = default;
  GLenum target() const { return layers > 0 ? GL_TEXTURE_2D_ARRAY : GL_TEXTURE_2D; }
  int64_t bytes() const { return int64_t{width} * height * (layers > 0 ? layers : 1) * 4 * element_bytes; }
};

/// A texture and the framebuffer that draws to all of its layers.
struct Texture {
  TextureFormat format{};
  GLuint id = 0;
  GLuint framebuffer = 0;
};

void delete_texture(const Texture& texture);

/// Recycles textures, because making one costs far more than a small draw.
class TexturePool {
 public:
  explicit TexturePool(int64_t capacity) : capacity_(capacity) {}
  TexturePool(const TexturePool&) = delete;
  TexturePool& operator=(const TexturePool&) = delete;
  ~TexturePool() { trim(0); }

  /// Its contents are undefined.
  Texture acquire(const TextureFormat& format);
  void release(const Texture& texture);
  /// Deletes idle textures until they take at most `bytes`.
  void trim(int64_t bytes);
  int64_t idle_bytes() const { return idle_bytes_; }

 private:
  Texture create_checked(const TextureFormat& format);

  int64_t capacity_;
  int64_t idle_bytes_ = 0;
  int64_t unchecked_bytes_ = 0;  ///< Allocated since GL was last asked whether it had run out.
  std::list<Texture> idle_;      ///< Most recently released first.
};

}  // namespace tw::webgl
