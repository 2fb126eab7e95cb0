#include <EGL/egl.h>
#include <EGL/eglext.h>

#include "backend/gpu/lru_map.h"
#include "backend/gpu/statistics.h"
#include "backend/webgl/program_cache.h"
#include "backend/webgl/webgl_backend.h"
#include "core/override.h"
#include "nn/convolution.h"
#include "ops/creation.h"
#include "ops/pointwise.h"
#include "ops/products.h"
#include "ops/transfer.h"
#include "test/native/support.h"

// Mesa keeps what it compiles until the process ends.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() { return "leak:libgallium\nleak:libEGL\nleak:libLLVM\n"; }

namespace tw::test {

void make_gl_context() {
  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
  const std::array<EGLint, 3> version{EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
  eglInitialize(display, nullptr, nullptr);
  // conda-forge builds Mesa for desktop OpenGL alone, which takes the same calls and the same shaders.
  eglBindAPI(EGL_OPENGL_API);
  EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version.data());
  const bool made =
      context != EGL_NO_CONTEXT && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context) == EGL_TRUE;
  check(made, kDeviceUnavailable, "EGL gave no OpenGL context: error ", eglGetError());
}

namespace {

/// Gives each test a fresh back end.
class WebGl : public testing::Test {
 protected:
  static void restart(const webgl::Options& options = {}) {
    webgl::uninstall();
    webgl::install(options);
  }
  void SetUp() override { restart(); }
  void TearDown() override { restart(); }

  static int64_t compilations() { return gpu::statistics().shader_compilations; }
  Tensor on_gpu(const Dims& shape) { return random.tensor(shape, DType::Float32, Device::WebGl); }
  static Tensor on_cpu(const Tensor& tensor) { return Tensor(on_device(tensor.view(), Device::Cpu)); }

  Generator random;
};

TEST_F(WebGl, NewShapesCompileNothing) {
  const auto work = [&](int64_t size) { return exp(matmul(on_gpu({size, size + 1}), on_gpu({size + 1, 3}))); };
  work(5);
  work(6);
  const int64_t before = compilations();
  for (int64_t size = 7; size < 20; ++size) work(size);
  EXPECT_EQ(compilations(), before);
}

TEST_F(WebGl, AHotKeyIsSpecialisedOnceAndGivesTheSameValues) {
  const Tensor a = on_gpu({6, 5, 3});
  const Tensor b = on_gpu({5, 1});
  const Values expected = values_of(a * b);
  const int64_t before = compilations();
  for (int i = 0; i < 3 * webgl::ProgramCache::kHotDraws; ++i) {
    const Tensor product = a * b;
    ASSERT_EQ(values_of(product), expected);
  }
  EXPECT_EQ(compilations(), before + 1);
}

TEST_F(WebGl, AReplayGetsAPreparedProgramAtOnce) {
  const Tensor a = on_gpu({6, 7, 3});
  const Tensor b = on_gpu({7, 1});
  const Values expected = values_of(a * b);
  const int64_t before = compilations();
  const Override replaying(webgl::ProgramCache::is_replaying, true);
  for (int i = 0; i < 2 * webgl::ProgramCache::kHotDraws; ++i) {
    ASSERT_EQ(values_of(a * b), expected);
    ASSERT_EQ(compilations(), before + 1);
  }
}

TEST_F(WebGl, SpecialisedProductsGiveTheSameValues) {
  for (int round = 0; round < 6; ++round) {
    const Tensor a = on_gpu({2, 9, 14});
    const Tensor b = on_gpu({2, 14, 7});
    for (int i = 0; i < webgl::ProgramCache::kHotDraws; ++i) matmul(a, b);
    ASSERT_EQ(values_of(matmul(a, b)), values_of(matmul(on_cpu(a), on_cpu(b))));
  }
}

TEST_F(WebGl, ThePoolIsBounded) {
  constexpr int64_t kBound = 1 << 16;
  restart({.max_pooled_bytes = kBound});
  for (int64_t size = 1000; size < 9000; size += 500) ones({size}, DType::Float32, Device::WebGl);
  EXPECT_GT(webgl::pooled_bytes(), 0);
  EXPECT_LE(webgl::pooled_bytes(), kBound);
}

TEST_F(WebGl, ProductsAreRightWithFewTargetsAndSmallTextures) {
  for (const int targets : {4, 2, 1}) {
    restart({.max_texture_size = 64, .max_draw_buffers = targets});
    for (const auto& [m, k, n] : {std::array{30, 9, 21}, {3, 5, 700}, {900, 3, 2}}) {
      const Tensor a = on_gpu({m, k});
      const Tensor b = on_gpu({k, n});
      EXPECT_EQ(values_of(matmul(a, b)), values_of(matmul(on_cpu(a), on_cpu(b))));
    }
    const Tensor image = on_gpu({1, 8, 5, 11});
    const Tensor weight = on_gpu({6, 8, 3, 3});
    EXPECT_EQ(values_of(convolution(2, image, weight, {}, {1}, Dims{1}, {1}, 1)),
              values_of(convolution(2, on_cpu(image), on_cpu(weight), {}, {1}, Dims{1}, {1}, 1)));
    EXPECT_EQ(error_code([] { zeros({4 * 64 * 64 + 1}, DType::Float32, Device::WebGl); }), "LIMIT_EXCEEDED");
  }
}

TEST_F(WebGl, TheSelfTestPassesAndLeavesNoTrace) {
  const int64_t before = compilations();
  const int64_t bytes = Storage::live_bytes(Device::WebGl);
  EXPECT_EQ(webgl::self_test(), "");
  EXPECT_EQ(compilations(), before);
  EXPECT_EQ(Storage::live_bytes(Device::WebGl), bytes);
}

TEST_F(WebGl, ABufferedReadSeesTheValuesAtItsStart) {
  const Tensor x = tensor_of({1, 2, 3, 4, 5, 6, 7}, {7}, DType::Float16, Device::WebGl);
  const auto read = backend(Device::WebGl).begin_read(x.view().slice(0, 5, 2));
  fill(x.view(), 0);
  while (!read->ready()) {}
  EXPECT_EQ(values_of(Tensor(read->take())), (Values{6, 7}));
}

TEST(LruMap, ForgetsTheLeastRecentlyUsedEntry) {
  gpu::LruMap<int> map(2);
  map["a"] = 1;
  map["b"] = 2;
  ++map["a"];
  map["c"] = 3;
  EXPECT_EQ(map.size(), 2U);
  EXPECT_EQ(map["a"], 2);
  EXPECT_EQ(map["b"], 0);
}

}  // namespace
}  // namespace tw::test
