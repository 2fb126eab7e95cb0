// Two-dimensional depthwise convolution, vectorised along the channels. Padding is skipped, never copied in.
#include "backend/cpu/gemm/epilogue.h"
#include "backend/cpu/gemm/products.h"
#include "backend/cpu/simd/vector_math.h"
#include "backend/cpu/thread_pool.h"
#include "core/backend.h"

namespace tw::cpu {
namespace {

constexpr int kStep = kLanes<float>;
/// A tile is 4 pixels by 2 vectors: 8 accumulators, which share each pair of weights.
constexpr int kTilePixels = 4;
constexpr int kTileChannels = 2 * kStep;
constexpr int kMaxTaps = 256;
/// The sums for one call of the epilogue, 16 KB, stay in L1.
constexpr int kSumCount = 4096;

/// Where one tap of the kernel finds its input, relative to the window's corner, and its weights.
struct Tap {
  ptrdiff_t input;
  const float* weights;
};

template <int kPixels>
HWY_NOINLINE void convolve_pixels(const float* input, ptrdiff_t corner, ptrdiff_t pixel_step, const Tap* taps,
                                  const Tap* taps_end, float* sums, int width,
                                  const TileEpilogue<float>* tile_epilogue) {
  for (int c = 0; c < width; c += kTileChannels) {
    Floats left[kPixels];
    Floats right[kPixels];
    for (int p = 0; p < kPixels; ++p) left[p] = right[p] = zero(F32());
#pragma clang loop unroll(disable)
    for (const Tap* tap = taps; tap != taps_end; ++tap) {
      const Floats left_weight = load(tap->weights + c);
      const Floats right_weight = load(tap->weights + c + kStep);
      for (int p = 0; p < kPixels; ++p) {
        const float* pixel = input + (corner + c + tap->input + p * pixel_step);
        left[p] = multiply_add(load(pixel), left_weight, left[p]);
        right[p] = multiply_add(load(pixel + kStep), right_weight, right[p]);
      }
    }
    if (tile_epilogue != nullptr) {
      tile_epilogue->write(left, right, c);
      continue;
    }
    for (int p = 0; p < kPixels; ++p) {
      store<float>(left[p], sums + p * width + c);
      store<float>(right[p], sums + p * width + c + kStep);
    }
  }
}

struct ConvolutionAxis {
  int size;
  int kernel;
  int stride;
  int padding;
  int dilation;
  ptrdiff_t step;

  int corner(int position) const { return position * stride - padding; }
  bool tap_is_inside(int position, int tap) const {
    return static_cast<unsigned>(corner(position) + tap * dilation) < static_cast<unsigned>(size);
  }
  bool window_is_inside(int position) const {
    return tap_is_inside(position, 0) && tap_is_inside(position, kernel - 1);
  }
};

class Depthwise {
 public:
  explicit Depthwise(const Convolution& command)
      : images_(command),
        epilogue_(images_.epilogue, images_.out, 0),
        channels_(static_cast<int>(command.groups)),
        y_(span(command, 0)),
        x_(span(command, 1)) {
    const View& weight = command.weight;
    weights_ = weight.storage->packed(weight.offset, weight.shape, weight.strides, 0, [&] {
      const View packed = View::zeros({y_.kernel, x_.kernel, channels_}, DType::Float32, Device::Cpu);
      copy(weight.select(1, 0).move_dim(0, 2), packed);
      return packed.storage;
    });
  }

  void run() const {
    const Dims& shape = images_.out.shape;
    const int64_t cost = shape[2] * channels_ * y_.kernel * x_.kernel / 4;
    parallel_ranges(shape[0] * shape[1], cost, [&](int64_t begin, int64_t end, Scratch& scratch) {
      for (int64_t row = begin; row < end; ++row) {
        for (int channel = 0; channel < channels_; channel += BlockEpilogue<float>::kMaxColumns) {
          convolve_row(row, channel, scratch.as<std::array<float, kSumCount>>().data());
        }
      }
    });
  }

 private:
  ConvolutionAxis span(const Convolution& command, int d) const {
    const auto& [stride, padding, dilation] = command.sliding;
    return {static_cast<int>(images_.input.shape[1 + d]),
            static_cast<int>(command.weight.shape[2 + d]),
            static_cast<int>(stride[d]),
            static_cast<int>(padding[d]),
            static_cast<int>(dilation[d]),
            static_cast<ptrdiff_t>(images_.input.strides[1 + d])};
  }

  /// Lists the taps that fall inside the image at a position, and gives their end.
  Tap* list_taps(int y, int x, int channel, Tap* tap) const {
    const float* weights = reinterpret_cast<const float*>(weights_->host()) + channel;
    for (int i = 0; i < y_.kernel; ++i) {
      for (int j = 0; j < x_.kernel; ++j, weights += channels_) {
        if (y_.tap_is_inside(y, i) && x_.tap_is_inside(x, j))
          *tap++ = {i * y_.dilation * y_.step + j * x_.dilation * x_.step, weights};
      }
    }
    return tap;
  }

  void convolve_row(int64_t row, int channel, float* sums) const {
    const Dims& shape = images_.out.shape;
    const auto y = static_cast<int>(row % shape[1]);
    const auto length = static_cast<int>(shape[2]);
    const int columns = std::min(BlockEpilogue<float>::kMaxColumns, channels_ - channel);
    const auto width = static_cast<int>(round_up(columns, kTileChannels));
    const float* image = images_.input.data<float>() + row / shape[1] * images_.input.strides[0] + channel;
    std::array<Tap, kMaxTaps> taps;
    const Tap* taps_end = nullptr;
    bool taps_are_complete = false;

    BlockEpilogue<float>::ColumnBuffers buffers;
    std::optional<TileEpilogue<float>> tile_epilogue =
        epilogue_.for_tiles({0, row * length, length, channel, columns}, buffers);
    const int stretch = tile_epilogue ? length : kSumCount / width;
    for (int start = 0; start < length; start += stretch) {
      const int stop = std::min(start + stretch, length);
      for (int x = start; x < stop;) {
        const bool is_inside = x_.window_is_inside(x);
        if (!is_inside || !taps_are_complete) taps_end = list_taps(y, x, channel, taps.data());
        taps_are_complete = is_inside;
        const bool is_tile = is_inside && x + kTilePixels <= stop && x_.window_is_inside(x + kTilePixels - 1);
        (is_tile ? convolve_pixels<kTilePixels>
                 : convolve_pixels<1>)(image, y_.corner(y) * y_.step + x_.corner(x) * x_.step, x_.stride * x_.step,
                                       taps.data(), taps_end, tile_epilogue ? nullptr : sums + (x - start) * width,
                                       width, tile_epilogue ? &*tile_epilogue : nullptr);
        const int done = is_tile ? kTilePixels : 1;
        if (tile_epilogue) tile_epilogue->skip(done);
        x += done;
      }
      if (!tile_epilogue) epilogue_({0, row * length + start, stop - start, channel, columns}, sums, width);
    }
  }

  ChannelsLastOperands images_;
  BlockEpilogue<float> epilogue_;
  int channels_;
  ConvolutionAxis y_;
  ConvolutionAxis x_;
  Ref<Storage> weights_;  ///< [kernel..., channels]
};

}  // namespace

bool try_depthwise(const Convolution& command) {
  const View& weight = command.weight;
  if (!is_depthwise_2d(command) || command.out.dtype() != DType::Float32) return false;
  if (numel(weight.shape.from(2)) > kMaxTaps) return false;
  Depthwise(command).run();
  return true;
}

}  // namespace tw::cpu
