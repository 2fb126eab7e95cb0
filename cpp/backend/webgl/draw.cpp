#include "backend/webgl/draw.h"

#include "backend/gpu/statistics.h"
#include "backend/webgl/context.h"
#include "backend/webgl/texture_storage.h"

namespace tw::webgl {
namespace {

/// Operations in a draw: about 0.1 s on a weak GPU. Windows resets one that stays busy for 2 s.
constexpr int64_t kMaxDrawWork = int64_t{1} << 31;
/// A browser holds commands back until a flush. Frequent ones let the GPU work while later draws are being queued.
constexpr int64_t kWorkBetweenFlushes = int64_t{1} << 26;
/// What the calls around a draw count for.
constexpr int64_t kMinDrawWork = kWorkBetweenFlushes / 8;
/// A draw with fewer fragments than a GPU has lanes would take no less time.
constexpr int64_t kMinBlockWidth = 256;

/// Draws the whole target in blocks of bounded work: bands of rows, or where two rows are too much, parts of those.
void draw_in_blocks(const TextureFormat& target, int64_t fragment_cost) {
  const int64_t fragments = ceil_div(kMaxDrawWork, fragment_cost);
  // Even, because fragments are shaded in squares of four.
  const int64_t band = round_up(ceil_div(fragments, target.width), 2);
  const int64_t span = std::max(round_up(fragments / 2, 2), kMinBlockWidth);
  int64_t& queued_work = context().queued_work;
  for (int64_t y = 0; y < target.height; y += band) {
    for (int64_t x = 0; x < target.width; x += span) {
      const int64_t rows = std::min(band, target.height - y);
      const int64_t columns = std::min(span, target.width - x);
      glViewport(static_cast<GLint>(x), static_cast<GLint>(y), static_cast<GLsizei>(columns),
                 static_cast<GLsizei>(rows));
      glDrawArrays(GL_TRIANGLES, 0, 3);
      ++gpu::statistics().draws;
      queued_work += std::max(rows * columns * fragment_cost, kMinDrawWork);
      if (queued_work < kWorkBetweenFlushes) continue;
      glFlush();
      queued_work = 0;
    }
  }
}

}  // namespace

void draw(Shader& shader, const View& out, int64_t fragment_cost) {
  check_not_lost();
  Context& gl = context();
  TextureStorage& storage = TextureStorage::of(out);
  shader.size("OUT_SHIFT", storage.shift).define("ENCODE", concat("encode_", out.dtype()));
  if (gl.programs.is_dry_run) return gl.programs.prepare(shader);
  gl.programs.find(shader).use(shader);

  // Making a texture disturbs the bindings, so all of them must exist first.
  for (const Shader::Input& input : shader.inputs()) input.storage->texture();
  const Texture target = gl.textures.acquire(storage.format);
  GLenum unit = GL_TEXTURE0;
  for (const Shader::Input& input : shader.inputs()) {
    const Texture& texture = input.storage->texture();
    glActiveTexture(unit++);
    glBindTexture(texture.format.target(), texture.id);
  }
  glBindFramebuffer(GL_FRAMEBUFFER, target.framebuffer);
  draw_in_blocks(target.format, std::max<int64_t>(fragment_cost, 1));
  storage.replace_texture(target);
}

}  // namespace tw::webgl
