#include "fft/short_time.h"

#include "complex/arithmetic.h"
#include "fft/transforms.h"
#include "nn/padding.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/rearranging.h"
#include "ops/reductions.h"

namespace tw::fft {
namespace {

/// Pads both ends of the last dimension.
FieldTensor padded(const FieldTensor& input, int64_t before, int64_t after, std::string_view mode) {
  const int dim = input.rank() - 1;
  const int64_t length = input.size(dim);
  if (mode == "reflect" && std::max(before, after) < length) {
    // `pad` would make a table with an entry for each sample, which takes longer than the transforms.
    const auto mirrored = [&](int64_t start, int64_t count) {
      return flip(slice(input.data, dim, start, count), {dim});
    };
    return {cat({mirrored(1, before), input.data, mirrored(length - 1 - after, after)}, dim), input.is_complex};
  }
  return any_field::partwise(input, [&](const Tensor& part) { return pad(part, {before, after}, mode, {}); });
}

/// What the two transforms make of their shared arguments.
struct Framing {
  Framing(const FieldTensor& input, int64_t n_fft, std::optional<int64_t> hop_length, std::optional<int64_t> win_length,
          const std::optional<FieldTensor>& given)
      : size(per_dimension({n_fft}, 1, "nFft", 1)[0]),
        hop(per_dimension({hop_length.value_or(size / 4)}, 1, "hopLength", 1)[0]),
        window_size(win_length.value_or(size)) {
    check(window_size > 0 && window_size <= size, kInvalidArgument, "winLength must be from 1 to nFft (", size,
          "), but is ", window_size);
    window = given ? *given : FieldTensor(ones({window_size}, input.type().part, input.device()));
    check(window.shape() == Dims{window_size}, kShapeMismatch, "the window must have shape [", window_size,
          "], as winLength says, but has shape ", window.shape());
    common_device({input.data, window.data});
    if (window_size < size) window = with_margins(window);
  }

  /// Adds the zeros that centre the window in a frame.
  FieldTensor with_margins(const FieldTensor& samples) const {
    return padded(samples, (size - window_size) / 2, (size - window_size + 1) / 2, "constant");
  }

  int64_t size;
  int64_t hop;
  int64_t window_size;
  FieldTensor window;  ///< Padded to `size`.
};

/// Sums [batch, count, size] frames that start `hop` apart, into a [batch, length] that may end in some zeros.
Tensor overlap_add(const Tensor& frames, int64_t hop) {
  const int64_t batch = frames.size(0);
  const int64_t pieces = ceil_div(frames.size(2), hop);
  const int64_t hops = frames.size(1) + pieces - 1;
  // Row p has piece p of every frame. Read back with rows that are one hop shorter, it is delayed by p hops.
  const Tensor rows =
      fitted(transpose(unflatten(fitted(frames, 2, pieces * hop), 2, {pieces, hop}), 1, 2), 2, hops + 1);
  const Tensor delayed = slice(flatten(rows, 1), 1, 0, pieces * hops * hop);
  return sum(reshape(delayed, {batch, pieces, hops * hop}), Dims{1});
}

/// The frames of a [batch, length] signal. This is `unfold`, with a gradient that needs no table of every sample.
Tensor frames_of(const Tensor& signal, int64_t size, int64_t hop) {
  const int64_t length = signal.size(1);
  const auto gradient = [=](const Tensor& g) { return fitted(overlap_add(g, std::min(hop, length)), 1, length); };
  return make_view("stft", signal, unfold(Tensor(signal.view()), 1, size, hop).view(), gradient);
}

/// An op on real frames or signals also serves complex ones, as real ones with `parts` times as many samples.
FieldTensor on_samples(const FieldTensor& input, const std::function<Tensor(const Tensor&, int64_t parts)>& op) {
  if (!input.is_complex) return op(input.data, 1);
  const Tensor samples = op(flatten(input.data, -2), 2);
  return any_field::from_pairs(unflatten(samples, -1, {samples.size(-1) / 2, 2}));
}

Norm norm_of(bool normalized) { return normalized ? "ortho" : "backward"; }

}  // namespace

FieldTensor stft(const FieldTensor& input, int64_t n_fft, std::optional<int64_t> hop_length,
                 std::optional<int64_t> win_length, const std::optional<FieldTensor>& window, bool center,
                 std::string_view pad_mode, bool normalized, std::optional<bool> onesided,
                 std::optional<bool> return_complex, std::optional<bool> align_to_window) {
  check_floating(input.data);
  check(input.rank() == 1 || input.rank() == 2, kShapeMismatch,
        "the input must be [samples] or [batch, samples], but has shape ", input.shape());
  check(!center || !align_to_window, kInvalidArgument, "alignToWindow needs center to be false");
  const Framing framing(input, n_fft, hop_length, win_length, window);
  const bool is_complex = input.is_complex || framing.window.is_complex;
  check(is_complex || return_complex, kInvalidArgument, "a real input needs returnComplex, which should be true");
  const bool is_onesided = onesided.value_or(!is_complex);
  check(!is_onesided || !is_complex, kInvalidArgument, "a complex input or window has no one-sided spectrum");

  FieldTensor signal{input.rank() == 1 ? unsqueeze(input.data, 0) : input.data, input.is_complex};
  if (center) signal = padded(signal, n_fft / 2, n_fft / 2, pad_mode);
  check(n_fft <= signal.size(1), kShapeMismatch, "a frame of ", n_fft, " does not fit in ", signal.size(1), " samples");
  if (align_to_window == true) signal = framing.with_margins(signal);

  const FieldTensor frames = on_samples(signal, [&](const Tensor& samples, int64_t parts) {
    return frames_of(samples, parts * n_fft, parts * framing.hop);
  });
  const Transform forward{is_onesided ? RealSide::Input : RealSide::Neither, false};
  const Tensor pairs =
      transpose(transform_dim(forward, frames * framing.window, {}, 2, norm_of(normalized)).data, 1, 2);
  return {input.rank() == 1 ? select(pairs, 0, 0) : pairs, return_complex.value_or(true)};
}

FieldTensor istft(const FieldTensor& input, int64_t n_fft, std::optional<int64_t> hop_length,
                  std::optional<int64_t> win_length, const std::optional<FieldTensor>& window, bool center,
                  bool normalized, std::optional<bool> onesided, std::optional<int64_t> length, bool return_complex) {
  check(input.is_complex, kInvalidDType, "the input must be complex, as stft gives it, but is ", input.type());
  check((input.rank() == 2 || input.rank() == 3) && input.numel() > 0, kShapeMismatch,
        "the input must be [frequencies, frames] or [batch, frequencies, frames], and not empty, but has shape ",
        input.shape());
  const Framing framing(input, n_fft, hop_length, win_length, window);
  check(framing.hop <= framing.window_size, kInvalidArgument, "hopLength must not exceed winLength");
  const bool is_onesided = onesided.value_or(input.size(-2) != n_fft);
  const int64_t frequencies = is_onesided ? n_fft / 2 + 1 : n_fft;
  check(input.size(-2) == frequencies, kShapeMismatch, "with nFft ", n_fft, ", a ", is_onesided ? "one" : "two",
        "-sided spectrum has ", frequencies, " frequencies, but the input has shape ", input.shape());
  check(!return_complex || !is_onesided, kInvalidArgument, "a one-sided spectrum has no complex signal");
  check(return_complex || !framing.window.is_complex, kInvalidArgument, "a complex window needs returnComplex");

  const int64_t count = input.size(-1);
  const int64_t start = center ? n_fft / 2 : 0;
  const int64_t covered = n_fft + framing.hop * (count - 1) - start;
  const int64_t wanted = per_dimension({length.value_or(covered - start)}, 1, "length", 1)[0];
  const auto summed = [&](const FieldTensor& frames) {
    return on_samples(frames, [&](const Tensor& samples, int64_t parts) {
      return slice(overlap_add(samples, parts * framing.hop), 1, parts * start, parts * std::min(wanted, covered));
    });
  };

  const FieldTensor squares = framing.window * framing.window;
  const FieldTensor envelope =
      summed({expand(squares.data, Dims{1, count} + squares.data.shape()), squares.is_complex});
  require_none(lt(any_field::abs(envelope), 1e-11), kInvalidArgument,
               "some sample lies only where the windows are zero, so it cannot be recovered");

  const FieldTensor spectra =
      any_field::from_pairs(transpose(input.rank() == 2 ? unsqueeze(input.data, 0) : input.data, 1, 2));
  const Transform backward{return_complex ? RealSide::Neither : RealSide::Output, true};
  const FieldTensor signal =
      summed(transform_dim(backward, spectra, n_fft, 2, norm_of(normalized)) * framing.window) / envelope;
  const Tensor samples = fitted(signal.data, 1, wanted);
  return {input.rank() == 2 ? select(samples, 0, 0) : samples, signal.is_complex};
}

}  // namespace tw::fft
