#include "backend/webgl/webgl_backend.h"

#include <bit>

#include "backend/webgl/context.h"
#include "backend/webgl/kernels.h"
#include "backend/webgl/self_test.h"
#include "backend/webgl/texture_storage.h"
#include "backend/webgl/transfer.h"
#include "core/override.h"
#include "lowering/decompose.h"

namespace tw::webgl {

static void run(const ProductCommand auto& command) { ContractionLowering{contract, 4}(command); }

static void run(const Decomposable auto& command) { decompose(command); }

static void run(const Attention& command) { decompose(command, kChunkElements); }
static void run(const AttentionGradient& command) { decompose(command, kChunkElements); }

static void run(const Transfer& command) {
  const auto& [source, out] = command;
  source.device() == Device::Cpu ? upload(source, out) : copy(download(source), out);
}

static void run(const MatrixRoutine& /*command*/) { fail(kInternalError, "a matrix routine must run on the CPU"); }

static void run(const Require& command) { context().deferred_checks.add(command); }

namespace {

class WebGlBackend final : public Backend {
 public:
  Capabilities capabilities() const override {
    return {
        .has_host_memory = false,
        .has_float64 = false,
        .integer_bits = 32,
        .max_map_inputs = Expression::kMaxInputs,
        .max_segment_length = 128,  // One fragment loops over a whole segment.
        .defers_errors = true,
        .compiles_kernels = true,
        .scatters_in_place = false,
    };
  }
  int64_t pooled_bytes() const override { return webgl::pooled_bytes(); }
  // Every element has a word to itself, where a narrow signed integer is sign-extended.
  bool can_alias(DType a, DType b) const override {
    const auto is_plain = [](DType dtype) { return dtype != DType::Int8 && dtype != DType::Int16; };
    return item_size(a) == item_size(b) && item_size(a) <= 4 && is_plain(a) && is_plain(b);
  }
  Ref<Storage> allocate(DType dtype, int64_t count, Contents /*always_zeros*/) override {
    return make_ref<TextureStorage>(dtype, count);
  }
  std::unique_ptr<PendingRead> begin_read(const View& source) override { return begin_download(source); }
  void execute(const Command& command) override {
    std::visit([](const auto& each) { run(each); }, command);
  }
  void replay(const Command& command, std::unique_ptr<ReplayMemo>& /*memo*/) override {
    const Override replaying(ProgramCache::is_replaying, true);
    execute(command);
  }
  void prepare(const Command& command) override {
    const Override dry_run(context().programs.is_dry_run, true);
    execute(command);
  }
  bool is_prepared() override { return context().programs.is_idle(); }
  std::optional<double> time(const std::function<void()>& work, const View& out) override {
    work();
    // Browsers return from glFinish at once, but a read has to wait.
    std::array<GLuint, 4> texel{};
    glBindFramebuffer(GL_FRAMEBUFFER, TextureStorage::of(out).texture().framebuffer);
    glReadPixels(0, 0, 1, 1, GL_RGBA_INTEGER, GL_UNSIGNED_INT, texel.data());
    return std::nullopt;
  }
};

// Never destroyed at exit, when the GL context may already be gone.
Context* current = nullptr;

int gl_limit(GLenum name) {
  GLint limit = 0;
  glGetIntegerv(name, &limit);
  return limit;
}

}  // namespace

Context& context() {
  if (current == nullptr) fail_as_lost();
  return *current;
}

void discard_context() {
  current->deferred_checks = {};  // Its texture goes back to the pool, which must still be there.
  delete std::exchange(current, nullptr);
}

bool install(const Options& options) {
  static WebGlBackend backend;
  Options usable = options;
  usable.max_texture_size = static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::min(options.max_texture_size, gl_limit(GL_MAX_TEXTURE_SIZE)))));
  usable.max_draw_buffers =
      std::min({options.max_draw_buffers, gl_limit(GL_MAX_DRAW_BUFFERS), gl_limit(GL_MAX_COLOR_ATTACHMENTS)});
  glDisable(GL_DITHER);
  current = new Context(usable);
  install_backend(Device::WebGl, &backend);
  return choose_tile_rows();
}

void uninstall() {
  install_backend(Device::WebGl, nullptr);
  discard_context();
}

View bind_image(int64_t height, int64_t width) {
  const int side = context().options.max_texture_size;
  check(std::max(height, width) <= side, kLimitExceeded, "an image of ", width, " by ", height,
        " does not fit in this GPU's ", side, " by ", side, " textures");
  const int shift = std::bit_width(static_cast<uint64_t>(width - 1));
  const auto storage = make_ref<TextureStorage>(shift, static_cast<int>(height));
  glBindTexture(GL_TEXTURE_2D, storage->texture().id);
  note_fallible_call();
  return {storage, 0, {height, width, 4}, {int64_t{4} << shift, 4, 1}};
}

int64_t pooled_bytes() { return current != nullptr ? current->textures.idle_bytes() : 0; }

}  // namespace tw::webgl
