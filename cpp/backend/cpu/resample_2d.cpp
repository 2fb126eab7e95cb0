// Resampling of two dimensions at once. For a small window, that costs less than the trip through memory between
// passes.
#include "backend/cpu/blend.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

using Mode = Resample::Mode;

constexpr int kLongestSide = 3;

/// One side of a window: its taps, as distances in the input.
struct Side {
  int count = 0;
  std::array<ptrdiff_t, kLongestSide> offsets;
  std::array<float, kLongestSide> weights;
};

std::vector<Side> taps_by_position(const Taps& taps, ptrdiff_t step) {
  std::vector<Side> sides(taps.positions());
  for (size_t i = 0; i < taps.sources.size(); ++i) {
    if (taps.sources[i] == Taps::kNone) continue;
    auto& [count, offsets, weights] = sides[i / taps.width];
    offsets[count] = taps.sources[i] * step;
    weights[count++] = static_cast<float>(taps.weights[i]);
  }
  return sides;
}

/// Blends pixels for as long as their windows are `kAcross` wide, and gives the first that is left.
template <Mode kMode, int kDown, int kAcross>
HWY_FLATTEN const Side* blend_pixels(const float* image, const Side& down, const Side* across, const Side* end,
                                     float* out, int channels) {
  for (; across != end && across->count == kAcross; ++across, out += channels) {
    std::array<const float*, size_t{kDown} * kAcross> pixels;
    std::array<Floats, size_t{kDown} * kAcross> weights;
    for (int y = 0; y < kDown; ++y) {
      for (int x = 0; x < kAcross; ++x) {
        pixels[y * kAcross + x] = image + down.offsets[y] + across->offsets[x];
        weights[y * kAcross + x] = splat(F32(), down.weights[y]) * splat(F32(), across->weights[x]);
      }
    }
    blend<kMode>(pixels, weights, out, channels);
  }
  return across;
}

template <Mode kMode>
constexpr auto kBlendPixels = []<int... kCase>(std::integer_sequence<int, kCase...>) {
  return std::array{blend_pixels<kMode, kCase / kLongestSide + 1, kCase % kLongestSide + 1>...};
}(std::make_integer_sequence<int, kLongestSide * kLongestSide>());

}  // namespace

bool try_resample_2d(const Resample& command) {
  const auto& [mode, input, taps, chosen, out, inner_taps, inner_size] = command;
  const auto row_length = static_cast<ptrdiff_t>(input.shape[2]);
  const auto channels = static_cast<int>(row_length / inner_size);
  if (out.dtype() != DType::Float32 || !is_long<float>(channels)) return false;
  if (std::max(taps.width, inner_taps.width) > kLongestSide) return false;
  const std::vector<Side> rows = taps_by_position(taps, row_length);
  const std::vector<Side> columns = taps_by_position(inner_taps, channels);
  const auto is_empty = [](const Side& side) { return side.count == 0; };
  if (std::ranges::any_of(rows, is_empty) || std::ranges::any_of(columns, is_empty)) return false;

  const auto& kernels = mode == Mode::Max ? kBlendPixels<Mode::Max> : kBlendPixels<Mode::WeightedSum>;
  const Dims& shape = out.shape;
  const int64_t row_cost = taps.width * inner_taps.width * shape[2] / 2;
  parallel_ranges(shape[0] * shape[1], row_cost, [&](int64_t begin, int64_t end, Scratch&) {
    const Side* const last = columns.data() + columns.size();
    for (int64_t row = begin; row < end; ++row) {
      const float* image = command.input.data<float>() + row / shape[1] * command.input.shape[1] * row_length;
      const Side& down = rows[row % shape[1]];
      for (const Side* across = columns.data(); across != last;) {
        float* to = command.out.data<float>() + row * shape[2] + (across - columns.data()) * channels;
        across = kernels[(down.count - 1) * kLongestSide + across->count - 1](image, down, across, last, to, channels);
      }
    }
  });
  return true;
}

}  // namespace tw::cpu
