// 3 × 3 convolution by Winograd's F(4 × 4, 3 × 3), at the points 0, ±1, ±2 and infinity. A 6 × 6 patch of the input and
// the kernel are each transformed; 36 matrix products over the channels then give the transform of a 4 × 4 tile of the
// output, in a quarter of the multiplications.
#include <atomic>

#include "backend/cpu/gemm/epilogue.h"
#include "backend/cpu/gemm/micro_kernel.h"
#include "backend/cpu/gemm/products.h"
#include "backend/cpu/gemm/winograd_1d.h"
#include "backend/cpu/simd/vector_math.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

constexpr int kStep = kLanes<float>;
constexpr int kTile = 4;
constexpr int kPatch = 6;
constexpr int kPoints = kPatch * kPatch;
constexpr int kMaxColumns = BlockEpilogue<float>::kMaxColumns;
/// Tiles side by side whose pixels go to the epilogue together.
constexpr int kStripTiles = 4;

using Line = std::array<Floats, kPatch>;

HWY_INLINE Line transform_input(const Line& x) {
  const auto plus = [](Floats sum, float factor, Floats term) { return multiply_add(term, splat(F32(), factor), sum); };
  const Floats even = plus(x[4], -4, x[2]);
  const Floats odd = plus(x[3], -4, x[1]);
  const Floats outer = x[4] - x[2];
  const Floats inner = x[3] - x[1];
  return {plus(outer, 4, x[0] - x[2]), even + odd, even - odd, plus(outer, 2, inner), plus(outer, -2, inner),
          plus(x[5] - x[3], -4, inner)};
}

HWY_INLINE std::array<Floats, kTile> transform_output(const Line& m) {
  const auto plus = [](Floats sum, float factor, Floats term) { return multiply_add(term, splat(F32(), factor), sum); };
  const Floats near_sum = m[1] + m[2];
  const Floats near_gap = m[1] - m[2];
  const Floats far_sum = m[3] + m[4];
  const Floats far_gap = m[3] - m[4];
  return {m[0] + near_sum + far_sum, plus(near_gap, 2, far_gap), plus(near_sum, 4, far_sum),
          plus(near_gap + m[5], 8, far_gap)};
}

std::array<double, kPatch> transform_kernel(double a, double b, double c) {
  return {a / 4, -(a + b + c) / 6, -(a - b + c) / 6, (a + 2 * b + 4 * c) / 24, (a - 2 * b + 4 * c) / 24, c};
}

/// [o, c, 3, 3] as [points, c, o], with room to pack it in place.
View transformed_weight(const View& weight) {
  const int64_t outputs = weight.shape[0];
  const int64_t channels = weight.shape[1];
  const int64_t pitch = round_up(outputs, kTileColumns<float>);
  const View result = View::empty({kPoints, channels, pitch}, DType::Float32, Device::Cpu);
  const Dims& strides = weight.strides;
  parallel_ranges(channels, outputs * kPoints, [&](int64_t begin, int64_t end, Scratch&) {
    for (int64_t index = begin * outputs; index < end * outputs; ++index) {
      const float* taps = weight.data<float>() + index % outputs * strides[0] + index / outputs * strides[1];
      float* points = result.data<float>() + index / outputs * pitch + index % outputs;
      std::array<std::array<double, kPatch>, 3> rows;
      for (int i = 0; i < 3; ++i) {
        const float* row = taps + i * strides[2];
        rows[i] = transform_kernel(row[0], row[strides[3]], row[2 * strides[3]]);
      }
      for (int j = 0; j < kPatch; ++j) {
        const auto column = transform_kernel(rows[0][j], rows[1][j], rows[2][j]);
        for (int i = 0; i < kPatch; ++i) points[(i * kPatch + j) * channels * pitch] = static_cast<float>(column[i]);
      }
    }
  });
  return result.slice(2, 0, outputs);
}

/// Transforms a patch, given as a pointer to each pixel's channels, into points that lie `pitch` apart.
HWY_NOINLINE void transform_patch(const float* const* pixels, int channels, float* to, ptrdiff_t pitch) {
  for (int c = 0; c < channels; c += kStep) {
    std::array<Line, kPatch> rows;
#pragma clang loop unroll(disable)
    for (int i = 0; i < kPatch; ++i) {
      Line row;
      for (int j = 0; j < kPatch; ++j) row[j] = load(pixels[i * kPatch + j] + c);
      rows[i] = transform_input(row);
    }
#pragma clang loop unroll(disable)
    for (int j = 0; j < kPatch; ++j) {
      const Line column = transform_input({rows[0][j], rows[1][j], rows[2][j], rows[3][j], rows[4][j], rows[5][j]});
      for (int i = 0; i < kPatch; ++i) store<float>(column[i], to + (i * kPatch + j) * pitch + c);
    }
  }
}

/// Turns points that lie `pitch` apart into a tile of a strip with `width` channels. Says whether all were finite.
HWY_NOINLINE bool inverse_transform_tile(const float* from, ptrdiff_t pitch, float* to, int width) {
  Floats total = zero(F32());
  for (int c = 0; c < width; c += kStep) {
    std::array<std::array<Floats, kTile>, kPatch> rows;
#pragma clang loop unroll(disable)
    for (int i = 0; i < kPatch; ++i) {
      Line row;
      for (int j = 0; j < kPatch; ++j) row[j] = load(from + (i * kPatch + j) * pitch + c);
      rows[i] = transform_output(row);
    }
#pragma clang loop unroll(disable)
    for (int j = 0; j < kTile; ++j) {
      const auto column = transform_output({rows[0][j], rows[1][j], rows[2][j], rows[3][j], rows[4][j], rows[5][j]});
      for (int i = 0; i < kTile; ++i) store<float>(column[i], to + (i * kStripTiles * kTile + j) * width + c);
      total = total + (column[0] + column[kTile - 1]);  // Every point contributes to one of these.
    }
  }
  return hn::AllTrue(F32(), hn::IsFinite(total));
}

class Winograd {
 public:
  explicit Winograd(const Convolution& command)
      : command_(command),
        images_(command),
        epilogue_(images_.epilogue, images_.out, 0),
        channels_(static_cast<int>(command.weight.shape[1])),
        outputs_(static_cast<int>(command.weight.shape[0])),
        tile_rows_(ceil_div(images_.out.shape[1], kTile)),
        tile_columns_(ceil_div(images_.out.shape[2], kTile)),
        zeros_(channels_) {}

  /// Returns false if a result is not finite. The transforms spread an infinity or a NaN over a whole tile, so the
  /// caller then uses the direct method.
  bool run() {
    // Rows of tiles go in bands of about 1 MB of points, so that each stage finds the last one's results in the cache.
    const int64_t all_rows = images_.out.shape[0] * tile_rows_;
    const int64_t wanted_tiles = std::max((1 << 18) / (kPoints * std::max(channels_, outputs_)), 48);
    const int64_t band = ceil_div(all_rows, ceil_div(all_rows, ceil_div(wanted_tiles, tile_columns_)));
    const View patches = View::empty({band * tile_columns_, kPoints, channels_}, DType::Float32, Device::Cpu);
    const View products = View::empty({band * tile_columns_, kPoints, outputs_}, DType::Float32, Device::Cpu);
    Contraction product{.a = patches.transpose(0, 1), .out = products.transpose(0, 1), .batch_rank = 1};

    const View& weight = command_.weight;
    const Ref<Storage> packed = weight.storage->packed(weight.offset, weight.shape, weight.strides, -kTile, [&] {
      product.b = transformed_weight(weight);
      pack_b_in_place(product);
      return product.b.storage;
    });
    product.b = {packed, 0, {kPoints, channels_, outputs_}, {0, 0, 0}};

    for (int64_t first = 0; first < all_rows && is_finite_; first += band) {
      const int64_t rows = std::min(band, all_rows - first);
      product.a.shape[1] = product.out.shape[1] = rows * tile_columns_;
      transform_patches(first, rows, patches.data<float>());
      contract_packed(product, packed);
      inverse_transform_tiles(first, rows, products.data<float>());
    }
    return is_finite_;
  }

 private:
  void transform_patches(int64_t first_row, int64_t rows, float* patches) const {
    const View& input = images_.input;
    const Dims& padding = command_.sliding.padding;
    parallel_ranges(rows * tile_columns_, 2 * kPoints * channels_, [&](int64_t begin, int64_t end, Scratch&) {
      for (int64_t tile = begin; tile < end; ++tile) {
        const int64_t row = first_row + tile / tile_columns_;
        const float* image = input.data<float>() + row / tile_rows_ * input.strides[0];
        const int64_t top = row % tile_rows_ * kTile - padding[0];
        const int64_t left = tile % tile_columns_ * kTile - padding[1];
        std::array<const float*, kPoints> pixels;
        auto pixel = pixels.begin();
        for (int64_t y = top; y < top + kPatch; ++y) {
          for (int64_t x = left; x < left + kPatch; ++x) {
            const bool is_inside = y >= 0 && y < input.shape[1] && x >= 0 && x < input.shape[2];
            *pixel++ = is_inside ? image + y * input.strides[1] + x * input.strides[2] : zeros_.data();
          }
        }
        transform_patch(pixels.data(), channels_, patches + tile * kPoints * channels_, channels_);
      }
    });
  }

  void inverse_transform_tiles(int64_t first_row, int64_t rows, const float* products) {
    const int64_t strips = ceil_div(tile_columns_, kStripTiles);
    parallel_ranges(rows * strips, kStripTiles * kPoints * outputs_, [&](int64_t begin, int64_t end, Scratch& scratch) {
      float* sums = scratch.as<std::array<float, kTile * kTile * kStripTiles * kMaxColumns>>().data();
      for (int64_t strip = begin; strip < end; ++strip) {
        const int64_t column = strip % strips * kStripTiles;
        const float* from = products + (strip / strips * tile_columns_ + column) * kPoints * outputs_;
        for (int channel = 0; channel < outputs_; channel += kMaxColumns) {
          inverse_transform_strip(first_row + strip / strips, column, channel, from + channel, sums);
        }
      }
    });
  }

  void inverse_transform_strip(int64_t row, int64_t column, int channel, const float* products, float* sums) {
    const Dims& shape = images_.out.shape;
    const int width = std::min(kMaxColumns, outputs_ - channel);
    const auto pixels = static_cast<int>(std::min<int64_t>(kStripTiles * kTile, shape[2] - column * kTile));
    for (int x = 0; x < pixels; x += kTile, products += kPoints * outputs_) {
      if (!inverse_transform_tile(products, outputs_, sums + x * width, width)) is_finite_ = false;
    }
    const int64_t top = row % tile_rows_ * kTile;
    for (int64_t y = top; y < std::min(top + kTile, shape[1]); ++y, sums += kStripTiles * kTile * width) {
      epilogue_({0, (row / tile_rows_ * shape[1] + y) * shape[2] + column * kTile, pixels, channel, width}, sums,
                width);
    }
  }

  const Convolution& command_;
  ChannelsLastOperands images_;
  BlockEpilogue<float> epilogue_;
  int channels_;
  int outputs_;
  int64_t tile_rows_;
  int64_t tile_columns_;
  std::vector<float> zeros_;
  std::atomic<bool> is_finite_ = true;
};

}  // namespace

bool try_winograd(const Convolution& command) {
  const auto& [input, weight, sliding, groups, epilogue, weight_is_fixed, out] = command;
  if (weight.rank() == 3) return try_winograd_1d(command);
  if (!weight_is_fixed || groups != 1 || weight.dtype() != DType::Float32 || weight.shape.from(2) != Dims{3, 3})
    return false;
  if (numel(sliding.stride) != 1 || numel(sliding.dilation) != 1) return false;
  // With few channels the transforms cost more than they save; with few pixels, reading the larger weights does.
  constexpr int64_t kFewestChannels = 24;
  constexpr int64_t kFewestPixels = 128;
  const auto suits = [](int64_t channels) { return channels >= kFewestChannels && channels % kStep == 0; };
  if (!std::ranges::all_of(weight.shape.first(2), suits) || out.numel() / out.shape[1] < kFewestPixels) return false;
  return std::min(out.shape[2], out.shape[3]) >= kTile && Winograd(command).run();
}

}  // namespace tw::cpu
