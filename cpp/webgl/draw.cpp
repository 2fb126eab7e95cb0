#include "webgl/draw.h"

#include "webgl/context.h"
#include "webgl/texture_storage.h"

namespace tw::webgl {
namespace {

/// Operations between flushes: about 0.1 s on a weak GPU. Windows resets one that stays busy for 2 s.
constexpr int64_t kWorkBetweenFlushes = int64_t{1} << 31;

}  // namespace

void draw(Shader& shader, const View& out, int64_t fragment_cost) {
  Context& gl = context();
  TextureStorage& storage = TextureStorage::of(out);
  shader.size("OUT_SHIFT", storage.shift).define("ENCODE", concat("encode_", out.dtype()));
  gl.programs.find(shader).use(shader);

  // Making a texture disturbs the bindings, so all of them must exist first.
  for (const Shader::Input& input : shader.inputs()) TextureStorage::of(input.view).texture();
  const Texture target = gl.textures.acquire(storage.format);
  GLenum unit = GL_TEXTURE0;
  for (const Shader::Input& input : shader.inputs()) {
    const Texture& texture = TextureStorage::of(input.view).texture();
    glActiveTexture(unit++);
    glBindTexture(texture.format.target(), texture.id);
  }
  glBindFramebuffer(GL_FRAMEBUFFER, target.framebuffer);

  const int height = target.format.height;
  const int64_t row_cost = target.format.width * std::max<int64_t>(fragment_cost, 1);
  const int band = static_cast<int>(std::min<int64_t>(round_up(ceil_div(kWorkBetweenFlushes, row_cost), 2), height));
  for (int y = 0; y < height; y += band) {
    const int rows = std::min(band, height - y);
    glViewport(0, y, target.format.width, rows);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    ++statistics().draws;
    gl.queued_work += rows * row_cost;
    if (gl.queued_work >= kWorkBetweenFlushes) {
      glFlush();
      gl.queued_work = 0;
    }
  }
  storage.replace_texture(target);
}

}  // namespace tw::webgl
