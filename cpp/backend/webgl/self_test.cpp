// Finds out what the driver really does, by drawing and comparing with known answers.
#include "backend/webgl/self_test.h"

#include <bit>
#include <cmath>
#include <limits>

#include "backend/gpu/statistics.h"
#include "backend/webgl/context.h"
#include "backend/webgl/draw.h"
#include "backend/webgl/kernels.h"
#include "backend/webgl/transfer.h"
#include "core/override.h"
#include "elementwise/term.h"
#include "glsl/sources.h"

namespace tw::webgl {
namespace {

/// Hides a test from the program, which may be tracing, profiling, counting draws, or waiting for a deferred error.
class Isolation final : public Interceptor {
 public:
  void intercept(const Command& command) override { backend(device_of(command)).execute(command); }

 private:
  Override<StorageWatcher*> watcher_{StorageWatcher::current, nullptr};
  Override<gpu::Statistics> statistics_{gpu::statistics(), {}};
  Override<gpu::DeferredChecks> deferred_checks_{context().deferred_checks, {}};
};

/// Draws known values to `tile_rows` render targets, and reads them back.
bool can_draw_tiles() try {
  Context& gl = context();
  // Three texels square, so that the middle one is drawn only if triangles are filled.
  const auto tile = make_ref<TextureStorage>(DType::Int32, 2, 3 * gl.tile_rows, Tiling{3, 1});
  // Asking first spares the console an error message, where the driver admits to its limit.
  const Texture texture = gl.textures.acquire(tile->format);
  glBindFramebuffer(GL_FRAMEBUFFER, texture.framebuffer);
  const bool is_complete = glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
  gl.textures.release(texture);
  if (!is_complete) return false;

  constexpr int32_t kFirst = 100;
  Shader shader(glsl::probe, DType::Int32);
  draw(shader.include(glsl::tile_output).value("FIRST", kFirst), View{tile});
  for (int row = 0; row < gl.tile_rows; ++row) {
    std::array<GLuint, 4> texel{};
    glReadBuffer(GL_COLOR_ATTACHMENT0 + row);
    glReadPixels(1, 1, 1, 1, GL_RGBA_INTEGER, GL_UNSIGNED_INT, texel.data());
    if (std::cmp_not_equal(texel[0], kFirst + 1 + row)) return false;
  }
  return true;
} catch (const Error&) {
  return false;  // If the cause is a lost context, the first op will report it.
}

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

template <class T>
constexpr DType kTestDType = std::is_same_v<T, float> ? DType::Float32 : DType::Int32;

template <class T>
View uploaded(const std::vector<T>& values, const Dims& shape) {
  const View host = View::empty(shape, kTestDType<T>, Device::Cpu);
  std::ranges::copy(values, host.data<T>());
  View texture = View::empty(shape, kTestDType<T>, Device::WebGl);
  upload(host, texture);
  return texture;
}

/// Throws unless the GPU's result is exactly the expected one. Any NaN matches any other.
template <class T>
void expect_exactly(const View& result, const std::vector<T>& expected) {
  const View host = download(result);
  for (size_t i = 0; i < expected.size(); ++i) {
    const double actual = host.data<T>()[i];
    const double wanted = expected[i];
    check(actual == wanted || (std::isnan(actual) && std::isnan(wanted)), kInternalError, "element ", i,
          " came out wrong");
  }
}

/// Each row is the three inputs of `formula`, and then its right answer.
template <class T>
void expect_map(Term (*formula)(Term, Term, Term), std::initializer_list<std::array<T, 4>> rows) {
  std::array<std::vector<T>, 4> columns;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) columns[i].push_back(row[i]);
  }
  const Dims shape{std::ssize(rows)};
  const View out = View::empty(shape, kTestDType<T>, Device::WebGl);
  map(out, kTestDType<T>, formula, uploaded(columns[0], shape), uploaded(columns[1], shape),
      uploaded(columns[2], shape));
  expect_exactly(out, columns[3]);
}

/// The comparison and the selection are there because drivers have lost the upper 16 bits in those.
Term test_formula(Term a, Term b, Term c) { return maximum(a * b + c, c - b * b); }

void test_integers() {
  expect_map<int32_t>(test_formula, {{40'001, 40'003, 7, 1'600'160'010},
                                     {-70'001, 3, 0x12345678, 0x12345678 - 9},
                                     {-1, -1, -2'000'000'001, -2'000'000'000}});
}

// Every answer is exact, whether or not the driver fuses a multiply and an add.
void test_precision() {
  expect_map<float>(test_formula,
                    {{4097, 4095, 0, 16'777'215}, {1 + 0x1p-23F, 1, -1, 0x1p-23F}, {0x1p100F, 0x1p-60F, 0, 0x1p40F}});
}

void test_nan_and_infinity() {
  expect_map<float>(test_formula, {{kInfinity, 2, 1, kInfinity},
                                   {3, 2, -kInfinity, -kInfinity},
                                   {kInfinity, 0, 1, kNan},
                                   {kInfinity, 1, -kInfinity, kNan},
                                   {kNan, 1, 1, kNan}});
}

/// More rows than the largest tile, a depth that ends within a texel, sums of 20 bits and more, and an infinity.
void test_product() {
  constexpr int64_t kRows = 9;
  constexpr int64_t kDepth = 5;
  constexpr int64_t kColumns = 4;
  constexpr int64_t kRowStride = 8;  // Whole texels, so that A is read in place.
  std::vector<float> a(kRows * kRowStride);
  std::vector<float> b(kDepth * kColumns);
  for (size_t i = 0; i < a.size(); ++i) a[i] = static_cast<float>(4097 + 2 * i);
  for (size_t i = 0; i < b.size(); ++i) b[i] = static_cast<float>(101 + i);
  a[kRowStride] = -kInfinity;
  std::vector<float> expected(kRows * kColumns);
  for (size_t i = 0; i < expected.size(); ++i) {
    for (size_t k = 0; k < kDepth; ++k)
      expected[i] += a[i / kColumns * kRowStride + k] * b[k * kColumns + i % kColumns];
  }
  const View out = View::empty({kRows, kColumns}, DType::Float32, Device::WebGl);
  contract(
      {.a = uploaded(a, {kRows, kRowStride}).slice(1, 0, kDepth), .b = uploaded(b, {kDepth, kColumns}), .out = out});
  expect_exactly(out, expected);
}

/// The first check that fails with the programs of one tier, and how, or an empty string.
std::string first_failure(ProgramCache::Tiers tiers) {
  const Override only(context().programs.tiers, tiers);
  for (const auto& [name, test] : {std::pair{"32-bit integers", &test_integers},
                                   {"float32 precision", &test_precision},
                                   {"NaN and infinity", &test_nan_and_infinity},
                                   {"matrix products", &test_product}}) {
    try {
      test();
    } catch (const Error& error) {
      if (error.code() == kDeviceUnavailable.name) throw;
      return concat(name, " (", error.what(), ")");
    }
  }
  return {};
}

/// Like `first_failure`, but first tries ever smaller tiles. If one passes, the context keeps it.
std::string first_failure_with_any_tile(ProgramCache::Tiers tiers) {
  int& tile_rows = context().tile_rows;
  const int largest = tile_rows;
  std::string failure;
  for (; tile_rows > 0; tile_rows /= 2) {
    failure = first_failure(tiers);
    if (failure.empty()) return failure;
    if (!failure.starts_with("matrix")) break;
  }
  tile_rows = largest;
  return failure;
}

}  // namespace

bool choose_tile_rows() {
  const Isolation isolation;
  Context& gl = context();
  const auto most = static_cast<unsigned>(gl.options.max_draw_buffers);
  for (gl.tile_rows = static_cast<int>(std::bit_floor(most)); gl.tile_rows > 0; gl.tile_rows /= 2) {
    const bool drew = can_draw_tiles();
    take_errors();
    gl.textures.trim(0);
    if (drew) return true;
  }
  gl.tile_rows = 1;
  return false;
}

std::string self_test() {
  using enum ProgramCache::Tiers;
  try {
    check_fallible_calls();
  } catch (const Error& error) {
    // An earlier failure is not the test's. The tensors that it invalidated report it when they are read.
    if (error.code() == kDeviceUnavailable.name) throw;
  }
  const Isolation isolation;
  Context& gl = context();
  std::string failure = first_failure_with_any_tile(GenericOnly);
  if (failure.empty()) {
    const Override same_tiles(gl.tile_rows, gl.tile_rows);
    gl.programs.tiers = first_failure(SpecialisedOnly).empty() ? All : GenericOnly;
  } else if (first_failure_with_any_tile(SpecialisedOnly).empty()) {
    gl.programs.tiers = SpecialisedOnly;
    failure.clear();
  }
  return failure;
}

}  // namespace tw::webgl
