#include "backend/webgl/texture_pool.h"

#include <algorithm>
#include <array>

#include "backend/webgl/faults.h"
#include "core/error.h"

namespace tw::webgl {
namespace {

/// Keeps the search for a match short when the textures are tiny.
constexpr size_t kMaxIdleTextures = 1024;
/// Asking for errors stalls the pipeline, so it is done only once for this much new memory.
constexpr int64_t kCheckedBytes = int64_t{32} << 20;

Texture create(const TextureFormat& format) {
  Texture texture{format};
  const GLenum words = format.element_bytes == 4 ? GL_RGBA32UI : format.element_bytes == 2 ? GL_RGBA16UI : GL_RGBA8UI;
  note_fallible_call();
  glGenTextures(1, &texture.id);
  glBindTexture(format.target(), texture.id);
  glTexParameteri(format.target(), GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glTexParameteri(format.target(), GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  glGenFramebuffers(1, &texture.framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, texture.framebuffer);
  if (format.layers == 0) {
    glTexStorage2D(GL_TEXTURE_2D, 1, words, format.width, format.height);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture.id, 0);
    return texture;
  }
  glTexStorage3D(GL_TEXTURE_2D_ARRAY, 1, words, format.width, format.height, format.layers);
  std::array<GLenum, 8> attachments{};
  for (int layer = 0; layer < format.layers; ++layer) {
    attachments[layer] = GL_COLOR_ATTACHMENT0 + layer;
    glFramebufferTextureLayer(GL_FRAMEBUFFER, attachments[layer], texture.id, 0, layer);
  }
  glDrawBuffers(format.layers, attachments.data());
  return texture;
}

}  // namespace

void delete_texture(const Texture& texture) {
  glDeleteFramebuffers(1, &texture.framebuffer);
  glDeleteTextures(1, &texture.id);
}

Texture TexturePool::acquire(const TextureFormat& format) {
  if (const auto match = std::ranges::find(idle_, format, &Texture::format); match != idle_.end()) {
    const Texture texture = *match;
    idle_.erase(match);
    idle_bytes_ -= format.bytes();
    return texture;
  }
  unchecked_bytes_ += format.bytes();
  return unchecked_bytes_ < kCheckedBytes ? create(format) : create_checked(format);
}

Texture TexturePool::create_checked(const TextureFormat& format) {
  check_context();  // So that an error below is this texture's alone, and invalidates no write.
  const Texture texture = create(format);
  const GLenum error = take_errors();
  if (error == GL_NO_ERROR) {
    unchecked_bytes_ = 0;
    return texture;
  }
  delete_texture(texture);
  check_not_lost();
  // ANGLE caps a texture's bytes well below what MAX_TEXTURE_SIZE suggests, and no query gives the cap.
  check(error == GL_OUT_OF_MEMORY, kOutOfMemory, "this browser refuses a texture of ", format.bytes(),
        " bytes, however much GPU memory is free; split the tensor, or keep it on 'cpu'");
  check(!idle_.empty(), kOutOfMemory, "out of GPU memory: could not allocate ", format.bytes(),
        " bytes; free tensors with dispose() or tw.scope()");
  trim(0);
  return create_checked(format);
}

void TexturePool::release(const Texture& texture) {
  idle_.push_front(texture);
  idle_bytes_ += texture.format.bytes();
  trim(capacity_);
}

void TexturePool::trim(int64_t bytes) {
  while (idle_bytes_ > bytes || idle_.size() > kMaxIdleTextures) {
    idle_bytes_ -= idle_.back().format.bytes();
    delete_texture(idle_.back());
    idle_.pop_back();
  }
}

}  // namespace tw::webgl
