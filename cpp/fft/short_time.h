// The short-time Fourier transform and its inverse, with PyTorch's arguments.
#pragma once

#include "complex/tensor.h"

namespace tw::fft {

FieldTensor stft(const FieldTensor& input, int64_t n_fft, std::optional<int64_t> hop_length,
                 std::optional<int64_t> win_length, const std::optional<FieldTensor>& window, bool center,
                 std::string_view pad_mode, bool normalized, std::optional<bool> onesided,
                 std::optional<bool> return_complex, std::optional<bool> align_to_window);

FieldTensor istft(const FieldTensor& input, int64_t n_fft, std::optional<int64_t> hop_length,
                  std::optional<int64_t> win_length, const std::optional<FieldTensor>& window, bool center,
                  bool normalized, std::optional<bool> onesided, std::optional<int64_t> length, bool return_complex);

}  // namespace tw::fft
