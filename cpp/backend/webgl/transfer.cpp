#include "backend/webgl/transfer.h"

#include <cstring>

#include "backend/gpu/narrowing.h"
#include "backend/gpu/statistics.h"
#include "backend/webgl/context.h"
#include "backend/webgl/texture_storage.h"

#ifdef __EMSCRIPTEN__
// WebGL 2 has this where OpenGL ES maps the buffer.
extern "C" void glGetBufferSubData(GLenum target, GLintptr offset, GLsizeiptr size, void* data);
#endif

namespace tw::webgl {
namespace {

void copy_pack_buffer(std::byte* to, GLsizeiptr size) {
#ifdef __EMSCRIPTEN__
  glGetBufferSubData(GL_PIXEL_PACK_BUFFER, 0, size, to);
#else
  std::memcpy(to, glMapBufferRange(GL_PIXEL_PACK_BUFFER, 0, size, GL_MAP_READ_BIT), size);
  glUnmapBuffer(GL_PIXEL_PACK_BUFFER);
#endif
}

/// The elements as a texture holds them: integers of every width in 32 bits.
View as_stored(const View& source) {
  if (is_floating(source.dtype()) || item_size(source.dtype()) == 4) return source;
  if (source.dtype() == DType::Int64) return gpu::narrow_int64(source, Device::WebGl);
  const View words = View::empty(source.shape, DType::Int32, Device::Cpu);
  copy(source, words);
  return words;
}

/// The rows of a texture that hold a contiguous view.
class Region {
 public:
  explicit Region(const View& source)
      : dtype_(source.dtype()),
        shape_(source.shape),
        row_length_(int64_t{4} << TextureStorage::of(source).shift),
        first_row_(source.offset / row_length_),
        offset_(source.offset % row_length_),
        rows_(ceil_div(offset_ + source.numel(), row_length_)) {}

  GLsizeiptr bytes() const { return static_cast<GLsizeiptr>(4 * rows_ * row_length_); }

  /// `to` is an address, or an offset into the bound pack buffer.
  void read(const View& source, void* to) const {
    glBindFramebuffer(GL_FRAMEBUFFER, TextureStorage::of(source).texture().framebuffer);
    glReadPixels(0, static_cast<GLint>(first_row_), static_cast<GLsizei>(row_length_ / 4), static_cast<GLsizei>(rows_),
                 GL_RGBA_INTEGER, GL_UNSIGNED_INT, to);
  }

  /// The view's elements, from the words that `fetch` writes to an address.
  View receive(const std::function<void(std::byte*)>& fetch) const {
    const View words = View::empty({rows_ * row_length_}, item_size(dtype_) == 4 ? dtype_ : DType::Int32, Device::Cpu);
    // A read that fails, as it does once the context is lost, throws nothing and writes nothing.
    constexpr uint32_t kUnwritten = 0x7fa5c3e1;
    uint32_t& last_word = words.data<uint32_t>()[words.numel() - 1];
    last_word = kUnwritten;
    fetch(words.bytes());
    last_word == kUnwritten ? check_context() : check_fallible_calls();
    return elements(words);
  }

 private:
  View elements(const View& words) const {
    View stored{words.storage, offset_, shape_, contiguous_strides(shape_)};
    if (stored.dtype() == dtype_) return stored;
    View out = View::empty(shape_, dtype_, Device::Cpu);
    if (is_16_bit_float(dtype_)) {
      std::copy_n(stored.data<int32_t>(), stored.numel(), out.data<uint16_t>());
    } else {
      copy(stored, out);
    }
    return out;
  }

  DType dtype_;
  Dims shape_;
  int64_t row_length_;
  int64_t first_row_;
  int64_t offset_;
  int64_t rows_;
};

View read_now(const View& source) {
  const Region region(source);
  return region.receive([&](std::byte* to) { region.read(source, to); });
}

/// A view on its way into a buffer, from which it can be had without a stall once a later fence has passed.
class BufferedRead {
 public:
  explicit BufferedRead(const View& source) : region_(source) {
    TextureStorage::of(source).texture();
    written_ = next_write_id();
    glGenBuffers(1, &buffer_);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer_);
    glBufferData(GL_PIXEL_PACK_BUFFER, region_.bytes(), nullptr, GL_STREAM_READ);
    region_.read(source, nullptr);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
  }
  BufferedRead(const BufferedRead&) = delete;
  BufferedRead& operator=(const BufferedRead&) = delete;
  ~BufferedRead() {
    if (has_context()) glDeleteBuffers(1, &buffer_);
  }

  bool has_context() const { return !is_from_lost_context(written_); }

  View take() const {
    check_intact(written_);
    return region_.receive([&](std::byte* to) {
      glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer_);
      copy_pack_buffer(to, region_.bytes());
      glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    });
  }

 private:
  Region region_;
  GLuint buffer_ = 0;
  WriteId written_ = 0;
};

class FencedRead final : public PendingRead {
 public:
  FencedRead(const View& source, const gpu::DeferredChecks& deferred_checks)
      : data_(source), checks_{deferred_checks.errors} {
    if (deferred_checks.first_violated) first_violated_.emplace(deferred_checks.first_violated);
    fence_ = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    glFlush();
  }
  FencedRead(const FencedRead&) = delete;
  FencedRead& operator=(const FencedRead&) = delete;
  ~FencedRead() override {
    if (data_.has_context()) glDeleteSync(fence_);
  }

  // A lost context fails the wait, which counts as ready so that `take` can report it.
  bool ready() override {
    return fence_ == nullptr || !data_.has_context() || glClientWaitSync(fence_, 0, 0) != GL_TIMEOUT_EXPIRED;
  }

  View take() override {
    if (first_violated_) checks_.raise(*first_violated_->take().data<int32_t>());
    return data_.take();
  }

 private:
  BufferedRead data_;
  gpu::DeferredChecks checks_;
  std::optional<BufferedRead> first_violated_;
  GLsync fence_ = nullptr;
};

}  // namespace

void upload(const View& source, const View& out) {
  check_not_lost();
  const View stored = as_stored(source);
  TextureStorage& storage = TextureStorage::of(out);
  const size_t texel_bytes = size_t{4} * item_size(stored.dtype());
  const size_t row_bytes = storage.format.width * texel_bytes;
  const size_t bytes = stored.numel() * item_size(stored.dtype());
  const size_t full_rows = bytes / row_bytes;
  std::vector<std::byte> last_row(stored.bytes() + full_rows * row_bytes, stored.bytes() + bytes);
  last_row.resize(ceil_div(std::ssize(last_row), static_cast<int64_t>(texel_bytes)) * texel_bytes);

  storage.replace_texture(context().textures.acquire(storage.format));
  glBindTexture(GL_TEXTURE_2D, storage.texture().id);
  const auto write = [&](size_t y, size_t width, size_t rows, const std::byte* from) {
    if (width == 0 || rows == 0) return;
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, static_cast<GLint>(y), static_cast<GLsizei>(width), static_cast<GLsizei>(rows),
                    GL_RGBA_INTEGER, is_16_bit_float(out.dtype()) ? GL_UNSIGNED_SHORT : GL_UNSIGNED_INT, from);
  };
  write(0, storage.format.width, full_rows, stored.bytes());
  write(full_rows, last_row.size() / texel_bytes, 1, last_row.data());
}

View download(const View& source) {
  ++gpu::statistics().read_backs;
  const gpu::DeferredChecks deferred_checks = std::exchange(context().deferred_checks, {});
  if (deferred_checks.first_violated) deferred_checks.raise(*read_now(deferred_checks.first_violated).data<int32_t>());
  return read_now(source);
}

std::unique_ptr<PendingRead> begin_download(const View& source) {
  ++gpu::statistics().read_backs;
  return std::make_unique<FencedRead>(source, std::exchange(context().deferred_checks, {}));
}

}  // namespace tw::webgl
