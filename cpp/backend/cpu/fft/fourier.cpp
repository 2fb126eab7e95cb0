// The two kernels of lowering/fourier.h. A stage copies a few columns to a block in the cache, transforms them there,
// and copies them out, so that even a million numbers pass through memory only twice.
#include "backend/cpu/fft/butterflies.h"
#include "backend/cpu/fft/modulation.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/thread_pool.h"
#include "lowering/fourier_tables.h"

namespace tw::cpu {
namespace {

constexpr int kMaxRadix = 2048;
/// The most vectors of columns in a block. Four are 128 bytes of a row: two whole cache lines.
constexpr int kMaxWidth = 4;

/// A `Modulation` that a stage of whole lines does within its blocks, to save a pass through memory.
struct Fused {
  Modulation::Mode mode = Modulation::Mode::Product;  ///< `Product` stands for none.
  View factors;
};

template <class T>
class StageKernel {
 public:
  StageKernel(const FourierStage& stage, const Fused& fused)
      : radix_(static_cast<int>(stage.radix)),
        rest_(static_cast<int>(stage.rest)),
        inner_(static_cast<int>(stage.inner)),
        input_rows_(radix_ + (fused.mode == Modulation::Mode::Pack ? 1 : 0)),
        out_rows_(radix_ + (fused.mode == Modulation::Mode::Unpack ? 1 : 0)),
        columns_(static_cast<int>(stage.out.numel() / 2 / out_rows_)),
        width_(block_width()),
        input_sign_(stage.inverse && out_rows_ == radix_ ? -1 : 1),
        out_sign_(stage.inverse && input_rows_ == radix_ ? -1 : 1),
        scale_(static_cast<T>(stage.scale)),
        input_(stage.input.data<T>()),
        twiddles_(stage.twiddles ? stage.twiddles.data<T>() : nullptr),
        factors_(fused.factors ? fused.factors.data<T>() : nullptr),
        out_(stage.out.data<T>()),
        transform_(radix_, stage.roots.data<T>()) {}

  void run() const {
    const int block_columns = width_ * kLanes<T>;
    parallel_ranges(ceil_div(columns_, block_columns), 4 * radix_ * block_columns,
                    [this](int64_t begin, int64_t end, Scratch& scratch) {
                      run_blocks(static_cast<int>(begin), static_cast<int>(end), scratch.as<Blocks>());
                    });
  }

 private:
  using Complex = ComplexVector<T>;
  /// Keeps the two blocks' rows out of each other's cache sets, and has room for the row of a Nyquist frequency.
  static constexpr int kGap = 10;
  using Blocks = std::array<Complex, 2 * (kMaxRadix * kMaxWidth + kGap)>;
  /// Where each of a block's columns starts in an array.
  using Offsets = std::array<ptrdiff_t, kMaxWidth * kLanes<T>>;

  /// Both blocks should fit in a 32 KB cache. But columns that lie side by side are taken in whole cache lines.
  int block_width() const {
    const int wanted = rest_ * inner_ > 1 ? kMaxWidth : std::clamp(400 / radix_, 1, kMaxWidth);
    return std::min(wanted, static_cast<int>(ceil_div(columns_, kLanes<T>)));
  }

  HWY_NOINLINE void run_blocks(int begin, int end, Blocks& blocks) const {
    const int count = width_ * kLanes<T>;
    int column = begin * count;
    int outer = column / inner_ / rest_, m = column / inner_ % rest_, i = column % inner_;
    Offsets from{}, twiddles{}, to{};
    for (int block = begin; block < end; ++block) {
#pragma clang loop unroll(disable)
      for (int lane = 0; lane < count; ++lane) {
        from[lane] = 2 * ((outer * input_rows_ * rest_ + m) * inner_ + i);
        to[lane] = 2 * ((outer * rest_ + m) * out_rows_ * inner_ + i);
        twiddles[lane] = 2 * m * radix_;
        // Lanes beyond the last column repeat it.
        if (++column >= columns_ || ++i < inner_) continue;
        i = 0;
        if (++m < rest_) continue;
        m = 0;
        ++outer;
      }
      read(from, blocks.data());
      if (input_rows_ > radix_) mix_mirrored_rows(blocks.data());
      Complex* results = transform_(blocks.data(), blocks.data() + radix_ * width_ + kGap, width_);
      if (twiddles_ != nullptr) twiddle(twiddles, results);
      if (out_rows_ > radix_) mix_mirrored_rows(results);
      write(results, to);
    }
  }

  bool is_one_run(const Offsets& offsets) const {
    const int last = width_ * kLanes<T> - 1;
    return offsets[last] == offsets[0] + 2 * last && offsets[last] == offsets[last - 1] + 2;
  }

  /// Calls `visit(vector, row, offsets of the vector's lanes)` down each column of a block.
  template <class Row>
  HWY_INLINE void down_columns(Complex* block, int count, Row* rows, ptrdiff_t stride, const Offsets& offsets,
                               const auto& visit) const {
    const int width = width_;
    for (int vector = 0; vector < width; ++vector) {
      std::array<ptrdiff_t, kLanes<T>> lanes;
      std::copy_n(&offsets[vector * kLanes<T>], kLanes<T>, lanes.begin());
#pragma clang loop unroll(disable)
      for (int r = 0; r < count; ++r) visit(block[r * width + vector], rows + r * stride, lanes.data());
    }
  }

  /// Calls `visit(vector, its place)` along each row of a block whose columns lie side by side.
  template <class Row>
  HWY_INLINE void along_rows(Complex* block, int count, Row* row, ptrdiff_t stride, const auto& visit) const {
    const int width = width_;
    for (const Complex* const end = block + count * width; block != end; block += width, row += stride) {
#pragma clang loop unroll(disable)
      for (int vector = 0; vector < width; ++vector) visit(block[vector], row + 2 * vector * kLanes<T>);
    }
  }

  // An inverse transform is a forward one between two conjugations, which `read` and `write` do. A real side needs
  // none.
  HWY_NOINLINE void read(const Offsets& offsets, Complex* block) const {
    const auto sign = splat(Tag<T>(), input_sign_);
    const auto signed_by = [&](Complex value) { return Complex{value.real, value.imaginary * sign}; };
    if (is_one_run(offsets)) {
      return along_rows(block, input_rows_, input_ + offsets[0], 2 * rest_ * inner_,
                        [&](Complex& value, const T* place) { value = signed_by(Complex::load_run(place)); });
    }
    down_columns(
        block, input_rows_, input_, 2 * rest_ * inner_, offsets,
        [&](Complex& value, const T* row, const ptrdiff_t* lanes) { value = signed_by(Complex::gather(row, lanes)); });
  }

  HWY_NOINLINE void twiddle(const Offsets& offsets, Complex* block) const {
    down_columns(block, radix_, twiddles_, 2, offsets, [](Complex& value, const T* row, const ptrdiff_t* lanes) {
      value = value * Complex::gather(row, lanes);
    });
  }

  /// `Pack` or `Unpack`, in place. Rows k and h - k share their sum and their product.
  HWY_NOINLINE void mix_mirrored_rows(Complex* block) const {
    const bool unpacks = out_rows_ > radix_;
    const int width = width_;
    Complex* mirror = block + radix_ * width;
    for (int vector = 0; vector < width; ++vector) {
      if (unpacks) mirror[vector] = block[vector];
      if (!unpacks) mirror[vector].imaginary = block[vector].imaginary = zero(Tag<T>());
    }
    const auto turn = splat(Tag<T>(), static_cast<T>(unpacks ? -1 : 1));
    for (const T* pair = factors_; block <= mirror; block += width, mirror -= width, pair += 2) {
      const Complex factor = Complex::broadcast(pair) * turn;
#pragma clang loop unroll(disable)
      for (int vector = 0; vector < width; ++vector) {
        const Complex a = block[vector], b = mirror[vector];
        const Complex sum = a.plus_conjugate(b), product = a.minus_conjugate(b) * factor;
        mirror[vector] = {sum.real + product.imaginary, product.real - sum.imaginary};
        block[vector] = sum.plus_i(product);
      }
    }
  }

  HWY_NOINLINE void write(Complex* block, const Offsets& offsets) const {
    const auto scale = splat(Tag<T>(), scale_), signed_scale = splat(Tag<T>(), scale_ * out_sign_);
    // Adding 0 turns the conjugate's -0 into 0, whose angle is that of a real number.
    const auto scaled = [&](Complex value) {
      return Complex{value.real * scale, multiply_add(value.imaginary, signed_scale, zero(Tag<T>()))};
    };
    if (is_one_run(offsets)) {
      return along_rows(block, out_rows_, out_ + offsets[0], 2 * inner_,
                        [&](Complex value, T* place) { scaled(value).store_run(place); });
    }
    down_columns(block, out_rows_, out_, 2 * inner_, offsets,
                 [&](Complex value, T* row, const ptrdiff_t* lanes) { scaled(value).scatter(row, lanes); });
  }

  int radix_, rest_, inner_, input_rows_, out_rows_, columns_, width_;
  T input_sign_, out_sign_, scale_;
  const T* input_;
  const T* twiddles_;
  const T* factors_;
  T* out_;
  BlockTransform<T> transform_;
};

void run_fused_stage(const FourierStage& stage, const Fused& fused) {
  stage.out.dtype() == DType::Float64 ? StageKernel<double>(stage, fused).run()
                                      : StageKernel<float>(stage, fused).run();
}

void run_stage(const FourierStage& stage) { run_fused_stage(stage, {}); }

/// The usual real transform, as of a spectrogram's frames: a batch of contiguous lines whose halves fit in one stage.
bool try_real_lines(const Fourier& command, int64_t min_lines) {
  const auto& [inverse, scale, input, out] = command;
  const int64_t half = command.size() / 2;
  const bool is_batch = out.shape[0] >= min_lines && out.shape[2] == 1;
  if (!command.is_from_real() && !command.is_to_real()) return false;
  if (!is_batch || command.size() % 2 == 1 || half > kMaxRadix || SmallFactors(half).remainder > 1) return false;
  const auto mode = command.is_from_real() ? Modulation::Mode::Unpack : Modulation::Mode::Pack;
  const double factor = command.is_from_real() ? scale / 2 : scale;
  run_fused_stage({half, 1, 1, inverse, factor, input, roots_of_unity(half, half, out), {}, out},
                  {mode, roots_of_unity(half + 1, 2 * half, out)});
  return true;
}

}  // namespace

void run(const Fourier& command) {
  const int64_t lanes = command.out.dtype() == DType::Float64 ? kLanes<double> : kLanes<float>;
  if (!try_real_lines(command, lanes)) FourierLowering{run_stage, modulate, kMaxRadix, lanes}(command);
}

}  // namespace tw::cpu
