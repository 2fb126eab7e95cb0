// Fourier transforms and windows. js/fft.ts and js/ops/signals.ts are the other ends.
#include "bindings/complex_codec.h"
#include "bindings/registry.h"
#include "fft/short_time.h"
#include "fft/transforms.h"
#include "fft/windows.h"

namespace tw::bindings {
namespace {

/// Exposes a transform of one dimension as `name`, and of several as `name` and an n.
void define_fourier_transform(const char* name, fft::Transform transform) {
  define(name, [=](const FieldTensor& input, std::optional<int64_t> size, int64_t dim, const fft::Norm& norm) {
    return fft::transform_dim(transform, input, size, dim, norm);
  });
  define(concat(name, "n").c_str(),
         [=](const FieldTensor& input, const std::optional<Dims>& sizes, const std::optional<Dims>& dims,
             const fft::Norm& norm) { return fft::transform_dims(transform, input, sizes, dims, norm); });
}

}  // namespace

void define_fourier_ops() {
  using enum fft::RealSide;
  define_fourier_transform("fft", {Neither, false});
  define_fourier_transform("ifft", {Neither, true});
  define_fourier_transform("rfft", {Input, false});
  define_fourier_transform("irfft", {Output, true});
  define_fourier_transform("hfft", {Output, false});
  define_fourier_transform("ihfft", {Input, true});
  define("fftshift",
         [](const FieldTensor& input, const std::optional<Dims>& dims) { return fft::shift(input, dims, false); });
  define("ifftshift",
         [](const FieldTensor& input, const std::optional<Dims>& dims) { return fft::shift(input, dims, true); });
  define("fftfreq", fft::fftfreq);
  define("rfftfreq", fft::rfftfreq);

  define("stft", fft::stft);
  define("istft", fft::istft);
  define("bartlett_window", fft::bartlett_window);
  define("blackman_window", fft::blackman_window);
  define("hamming_window", fft::hamming_window);
  define("hann_window", fft::hann_window);
  define("kaiser_window", fft::kaiser_window);
}

}  // namespace tw::bindings
