// 1-d convolution by Winograd's F(m, r), at the points 0, ±1, ±2, ±1/2 and infinity. Eight inputs and r taps are each
// transformed; eight matrix products over the channels then give the transform of a tile of m = 9 - r outputs. A longer
// kernel is cut into parts of r taps, which the products sum over as if they were more channels. With a dilation, a
// tile's outputs lie that far apart, and that many interleaved tiles make a run of consecutive outputs.
#include "backend/cpu/gemm/winograd_1d.h"

#include <atomic>

#include "backend/cpu/gemm/epilogue.h"
#include "backend/cpu/gemm/micro_kernel.h"
#include "backend/cpu/gemm/products.h"
#include "backend/cpu/simd/vector_math.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

constexpr int kStep = kLanes<float>;
constexpr int kPoints = 8;
constexpr std::array<double, kPoints - 1> kFinitePoints{0, 1, -1, 2, -2, 0.5, -0.5};
/// Beyond this, two parts take fewer multiplications than one.
constexpr int kMaxTaps = 5;
constexpr int kMaxColumns = BlockEpilogue<float>::kMaxColumns;
/// The most outputs that go to the epilogue together, which also bounds a run.
constexpr int kMaxStripRows = 128;

/// How a kernel is cut into parts.
struct Tiling {
  int parts;
  int taps;
  int outputs;

  explicit Tiling(int64_t kernel)
      : parts(static_cast<int>(ceil_div(kernel, kMaxTaps))),
        taps(static_cast<int>(ceil_div(kernel, parts))),
        outputs(kPoints + 1 - taps) {}
};

HWY_INLINE Floats plus(Floats sum, float factor, Floats term) { return multiply_add(term, splat(F32(), factor), sum); }

/// What each tap adds to each point: the point's power, over the product of its distances from the others.
std::array<std::array<float, kMaxTaps>, kPoints> kernel_transform(int taps) {
  std::array<std::array<float, kMaxTaps>, kPoints> factors{};
  for (size_t point = 0; point < kFinitePoints.size(); ++point) {
    const double at = kFinitePoints[point];
    double factor = 1;
    for (const double other : kFinitePoints) factor /= other == at ? 1 : at - other;
    for (int tap = 0; tap < taps; ++tap, factor *= at) factors[point][tap] = static_cast<float>(factor);
  }
  factors.back()[taps - 1] = 1;
  return factors;
}

/// [o, c, kernel] as [points, parts × c, o], with room to pack it in place.
View transformed_weight(const View& weight, const Tiling& tiling) {
  const int64_t outputs = weight.shape[0];
  const int64_t channels = weight.shape[1];
  const int64_t depth = tiling.parts * channels;
  const View result =
      View::empty({kPoints, depth, round_up(outputs, kTileColumns<float>)}, DType::Float32, Device::Cpu);
  const auto factors = kernel_transform(tiling.taps);
  const Dims& strides = weight.strides;
  parallel_ranges(depth, outputs * kPoints, [&](int64_t begin, int64_t end, Scratch&) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t first_tap = row / channels * tiling.taps;
      const auto tap_count = static_cast<int>(std::min<int64_t>(tiling.taps, weight.shape[2] - first_tap));
      const float* from = weight.data<float>() + row % channels * strides[1] + first_tap * strides[2];
      float* to = result.data<float>() + row * result.strides[1];
      for (int64_t output = 0; output < outputs; output += kStep) {
        std::array<Floats, kPoints> points;
        points.fill(zero(F32()));
        for (int tap = 0; tap < tap_count; ++tap) {
          std::array<float, kStep> lanes;
          for (int lane = 0; lane < kStep; ++lane) lanes[lane] = from[(output + lane) * strides[0] + tap * strides[2]];
          for (int p = 0; p < kPoints; ++p) points[p] = plus(points[p], factors[p][tap], load(lanes.data()));
        }
        for (int p = 0; p < kPoints; ++p) store<float>(points[p], to + p * result.strides[0] + output);
      }
    }
  });
  return result.slice(2, 0, outputs);
}

/// Transforms eight inputs, given as a pointer to each one's channels, into points that lie `pitch` apart.
HWY_NOINLINE void transform_inputs(const float* const* inputs, int channels, float* to, ptrdiff_t pitch) {
#pragma clang loop unroll(disable)
  for (int c = 0; c < channels; c += kStep, to += kStep) {
    std::array<Floats, kPoints> x;
    for (int i = 0; i < kPoints; ++i) x[i] = load(inputs[i] + c);
    const auto store_pair = [&](int point, Floats even, Floats odd) {
      store<float>(even + odd, to + point * pitch);
      store<float>(even - odd, to + (point + 1) * pitch);
    };
    store<float>(plus(x[6] - x[0], 5.25F, x[2] - x[4]), to);
    store<float>(plus(x[7] - x[1], 5.25F, x[3] - x[5]), to + (kPoints - 1) * pitch);
    store_pair(1, plus(x[2] + x[6], -4.25F, x[4]), plus(x[1] + x[5], -4.25F, x[3]));
    const Floats shared = x[3] * splat(F32(), -2.5F);
    store_pair(3, plus(plus(x[6], 0.25F, x[2]), -1.25F, x[4]), plus(plus(shared, 0.5F, x[1]), 2, x[5]));
    store_pair(5, plus(plus(x[6], 4, x[2]), -5, x[4]), plus(plus(shared, 2, x[1]), 0.5F, x[5]));
  }
}

/// Turns points that lie `pitch` apart into `count` outputs that lie `spacing` apart. Says whether all were finite.
HWY_NOINLINE bool inverse_transform(const float* from, ptrdiff_t pitch, int width, float* to, ptrdiff_t spacing,
                                    int count) {
  Floats total = zero(F32());
#pragma clang loop unroll(disable)
  for (int c = 0; c < width; c += kStep) {
    const auto point = [&](int index) { return load(from + index * pitch + c); };
    // Output i weighs each point by its i-th power, so it takes the sums of opposite points, or else their differences.
    const std::array sums{point(1) + point(2), point(3) + point(4), point(5) + point(6)};
    const std::array gaps{point(1) - point(2), point(3) - point(4), point(5) - point(6)};
    Floats output = point(0) + sums[0] + sums[1] + sums[2];
    total = total + output;
    float* row = to + c;
#pragma clang loop unroll(full)
    for (int i = 1; i < kPoints; ++i, row += spacing) {
      if (i == count) break;
      store<float>(output, row);
      const auto& terms = i % 2 == 0 ? sums : gaps;
      const auto power = static_cast<float>(1 << i);
      output = plus(plus(terms[0], power, terms[1]), 1 / power, terms[2]);
    }
    output = output + point(kPoints - 1);
    store<float>(output, row);
    total = total + output;
  }
  return hn::AllTrue(F32(), hn::IsFinite(total));
}

class Winograd1d {
 public:
  explicit Winograd1d(const Convolution& command)
      : command_(command),
        sequences_(command),
        epilogue_(sequences_.epilogue, sequences_.out, 0),
        tiling_(command.weight.shape[2]),
        channels_(static_cast<int>(command.weight.shape[1])),
        outputs_(static_cast<int>(command.weight.shape[0])),
        depth_(tiling_.parts * channels_),
        dilation_(static_cast<int>(command.sliding.dilation[0])),
        run_length_(tiling_.outputs * dilation_),
        length_(sequences_.out.shape[1]),
        zeros_(channels_) {}

  /// Returns false if a result is not finite. The transforms spread an infinity or a NaN over a whole tile, so the
  /// caller then uses the direct method.
  bool run() {
    // Runs go in bands of about 512 KB of points, so that each stage finds the last one's results in the cache.
    const int64_t all_runs = ceil_div(length_, run_length_);
    const int64_t wanted_tiles = std::max((1 << 17) / (kPoints * (depth_ + outputs_)), 96) * int64_t{thread_count()};
    const int64_t band = ceil_div(all_runs, ceil_div(all_runs, ceil_div(wanted_tiles, dilation_)));
    const View points = View::empty({band * dilation_, kPoints, depth_}, DType::Float32, Device::Cpu);
    const View products = View::empty({band * dilation_, kPoints, outputs_}, DType::Float32, Device::Cpu);
    Contraction product{.a = points.transpose(0, 1), .out = products.transpose(0, 1), .batch_rank = 1};

    const View& weight = command_.weight;
    const Ref<Storage> packed = weight.storage->packed(weight.offset, weight.shape, weight.strides, -kPoints, [&] {
      product.b = transformed_weight(weight, tiling_);
      pack_b_in_place(product);
      return product.b.storage;
    });
    product.b = {packed, 0, {kPoints, depth_, outputs_}, {0, 0, 0}};

    for (int64_t sequence = 0; sequence < sequences_.out.shape[0]; ++sequence) {
      for (int64_t first = 0; first < all_runs && is_finite_; first += band) {
        const int64_t runs = std::min(band, all_runs - first);
        product.a.shape[1] = product.out.shape[1] = runs * dilation_;
        transform_runs(sequence, first, runs, points.data<float>());
        contract_packed(product, packed);
        inverse_transform_runs(sequence, first, runs, products.data<float>());
      }
    }
    return is_finite_;
  }

 private:
  void transform_runs(int64_t sequence, int64_t first_run, int64_t runs, float* points) const {
    const View& input = sequences_.input;
    const float* start = input.data<float>() + sequence * input.strides[0];
    const int64_t input_length = input.shape[1];
    const auto stride = static_cast<ptrdiff_t>(input.strides[1]);
    parallel_ranges(runs, int64_t{kPoints} * dilation_ * depth_, [&](int64_t begin, int64_t end, Scratch&) {
      float* to = points + begin * dilation_ * kPoints * depth_;
      for (int64_t run = begin; run < end; ++run) {
        const int64_t origin = (first_run + run) * run_length_ - command_.sliding.padding[0];
        for (int phase = 0; phase < dilation_; ++phase, to += kPoints * depth_) {
          for (int part = 0; part < tiling_.parts; ++part) {
            int64_t at = origin + phase + int64_t{part} * tiling_.taps * dilation_;
            std::array<const float*, kPoints> inputs;
            for (const float*& each : inputs) {
              each = at >= 0 && at < input_length ? start + static_cast<ptrdiff_t>(at) * stride : zeros_.data();
              at += dilation_;
            }
            transform_inputs(inputs.data(), channels_, to + part * channels_, depth_);
          }
        }
      }
    });
  }

  void inverse_transform_runs(int64_t sequence, int64_t first_run, int64_t runs, const float* products) {
    const int64_t strip_runs = kMaxStripRows / run_length_;
    const int64_t cost = int64_t{kMaxStripRows} * outputs_;
    parallel_ranges(ceil_div(runs, strip_runs), cost, [&](int64_t begin, int64_t end, Scratch& scratch) {
      float* sums = scratch.as<std::array<float, kMaxStripRows * kMaxColumns>>().data();
      for (int64_t run = begin * strip_runs; run < std::min(runs, end * strip_runs); run += strip_runs) {
        const int64_t row = (first_run + run) * run_length_;
        const auto rows = static_cast<int>(std::min(std::min(strip_runs, runs - run) * run_length_, length_ - row));
        for (int channel = 0; channel < outputs_; channel += kMaxColumns) {
          const int width = std::min(kMaxColumns, outputs_ - channel);
          inverse_transform_strip(products + run * dilation_ * kPoints * outputs_ + channel, rows, width, sums);
          epilogue_({0, sequence * length_ + row, rows, channel, width}, sums, width);
        }
      }
    });
  }

  void inverse_transform_strip(const float* products, int rows, int width, float* sums) {
    for (int row = 0; row < rows; row += run_length_) {
      for (int phase = 0; phase < dilation_; ++phase, products += kPoints * outputs_) {
        float* to = sums + (row + phase) * width;
        if (!inverse_transform(products, outputs_, width, to, dilation_ * width, tiling_.outputs)) is_finite_ = false;
      }
    }
  }

  const Convolution& command_;
  ChannelsLastOperands sequences_;
  BlockEpilogue<float> epilogue_;
  Tiling tiling_;
  int channels_;
  int outputs_;
  int depth_;
  int dilation_;
  int run_length_;
  int64_t length_;
  std::vector<float> zeros_;
  std::atomic<bool> is_finite_ = true;
};

}  // namespace

bool try_winograd_1d(const Convolution& command) {
  const auto& [input, weight, sliding, groups, epilogue, weight_is_fixed, out] = command;
  if (!weight_is_fixed || groups != 1 || weight.dtype() != DType::Float32 || weight.rank() != 3) return false;
  if (weight.shape[2] < 3 || sliding.stride[0] != 1) return false;
  // With few channels the transforms cost more than they save; with few outputs, reading the larger weights does.
  constexpr int64_t kFewestChannels = 24;
  constexpr int64_t kFewestOutputs = 48;
  const auto suits = [](int64_t channels) { return channels >= kFewestChannels && channels % kStep == 0; };
  if (!std::ranges::all_of(weight.shape.first(2), suits) || out.shape[2] < kFewestOutputs) return false;
  // A transformed weight is up to 8/3 as large. A large one belongs to a layer that meets few positions, where that
  // memory would buy little time.
  constexpr int64_t kMostTransformedElements = 1 << 20;
  const Tiling tiling(weight.shape[2]);
  if (weight.shape[0] * weight.shape[1] * kPoints * tiling.parts > kMostTransformedElements) return false;
  return sliding.dilation[0] * tiling.outputs <= std::min<int64_t>(kMaxStripRows, out.shape[2]) &&
         Winograd1d(command).run();
}

}  // namespace tw::cpu
