#include "backend/cpu/fft/modulation.h"

#include "backend/cpu/fft/complex_vectors.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

template <class T>
class ModulationKernel {
 public:
  explicit ModulationKernel(const Modulation& modulation)
      : mode_(modulation.mode),
        input_size_(static_cast<int>(modulation.input.shape[1])),
        size_(static_cast<int>(modulation.out.shape[1])),
        inner_(static_cast<int>(modulation.out.shape[2])),
        half_(std::min(input_size_, size_)),
        sign_(modulation.inverse ? -1 : 1),
        scale_(static_cast<T>(modulation.scale)),
        input_(modulation.input.data<T>()),
        factors_(modulation.factors.data<T>()),
        out_(modulation.out.data<T>()) {}

  /// Writes the positions from `begin` to `end`, which count through [outer, size].
  void operator()(int begin, int end) const {
    for (int outer = begin / size_; outer * size_ < end; ++outer) {
      const T* input = input_ + 2 * outer * input_size_ * inner_;
      T* out = out_ + 2 * outer * size_ * inner_;
      int k = std::max(begin - outer * size_, 0);
      const int last = std::min(end - outer * size_, size_);
      // Position 0 mirrors itself.
      if (k == 0 && mode_ != Mode::Product) one_position(input, k++, out);
      if (inner_ == 1) k = along_line(input, k, std::min(last, half_), out);
      for (; k < std::min(last, mode_ == Mode::Product ? half_ : size_); ++k) one_position(input, k, out);
      if (k < last) std::fill(out + 2 * k * inner_, out + 2 * last * inner_, T{0});
    }
  }

 private:
  using Complex = ComplexVector<T>;
  using Mode = Modulation::Mode;

  /// The formulas of `Modulation`, with their constants in registers.
  struct Formulas {
    explicit Formulas(const ModulationKernel& kernel)
        : scale(splat(Tag<T>(), kernel.scale_)),
          real_scale(kernel.mode_ == Mode::Unpack ? hn::Neg(scale) : scale),
          imaginary_scale(real_scale * splat(Tag<T>(), kernel.sign_)) {}

    HWY_INLINE Complex product(Complex a, Complex factor) const {
      return a * Complex{factor.real * real_scale, factor.imaginary * imaginary_scale};
    }
    HWY_INLINE Complex mix(Complex a, Complex mirrored, Complex factor) const {
      return (a.plus_conjugate(mirrored) * scale).plus_i(product(a.minus_conjugate(mirrored), factor));
    }

    Vector<T> scale, real_scale, imaginary_scale;
  };

  /// Does whole vectors of a line whose numbers are consecutive, and returns where they end.
  HWY_NOINLINE int along_line(const T* input, int k, int end, T* out) const {
    const Formulas formulas(*this);
    const T* const factors = factors_;
    const T* const mirror = input + 2 * (half_ + 1 - kLanes<T>);
    const bool is_product = mode_ == Mode::Product;
#pragma clang loop unroll(disable)
    for (; k + kLanes<T> <= end; k += kLanes<T>) {
      const Complex a = Complex::load_run(input + 2 * k), factor = Complex::load_run(factors + 2 * k);
      const Complex result = is_product ? formulas.product(a, factor)
                                        : formulas.mix(a, Complex::load_run(mirror - 2 * k).reversed(), factor);
      result.store_run(out + 2 * k);
    }
    return k;
  }

  /// Does position k of all the `inner` lines.
  HWY_NOINLINE void one_position(const T* input, int k, T* out) const {
    const Formulas formulas(*this);
    const Complex factor = Complex::broadcast(factors_ + 2 * k);
    const auto row = [&](int position) { return input + 2 * (position == input_size_ ? 0 : position) * inner_; };
#pragma clang loop unroll(disable)
    for (int i = 0; i < inner_; i += kLanes<T>) {
      // Lanes beyond the last line repeat it.
      std::array<ptrdiff_t, kLanes<T>> lanes;
      for (int lane = 0; lane < kLanes<T>; ++lane) lanes[lane] = 2 * std::min(i + lane, inner_ - 1);
      Complex a = Complex::gather(row(k), lanes.data());
      if (mode_ == Mode::Product) {
        a = formulas.product(a, factor);
      } else {
        Complex mirrored = Complex::gather(row(half_ - k), lanes.data());
        if (mode_ == Mode::Pack && k == 0) a.imaginary = mirrored.imaginary = zero(Tag<T>());
        a = formulas.mix(a, mirrored, factor);
      }
      a.scatter(out + 2 * k * inner_, lanes.data());
    }
  }

  Mode mode_;
  int input_size_, size_, inner_;
  int half_;  ///< The h of `Unpack` and `Pack`. For `Product`, where the zeros start.
  T sign_, scale_;
  const T* input_;
  const T* factors_;
  T* out_;
};

template <class T>
void modulate_in(const Modulation& modulation) {
  const ModulationKernel<T> kernel(modulation);
  const Dims& shape = modulation.out.shape;
  parallel_ranges(shape[0] * shape[1], 2 * shape[2], [&](int64_t begin, int64_t end, Scratch& /*scratch*/) {
    kernel(static_cast<int>(begin), static_cast<int>(end));
  });
}

}  // namespace

void modulate(const Modulation& modulation) {
  modulation.out.dtype() == DType::Float64 ? modulate_in<double>(modulation) : modulate_in<float>(modulation);
}

}  // namespace tw::cpu
