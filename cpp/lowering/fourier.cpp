#include "lowering/fourier.h"

#include "elementwise/term.h"
#include "lowering/fourier_tables.h"

namespace tw {
namespace {

/// The fewest radices, and at least `stages`, that are nearly equal and multiply to the length.
std::vector<int64_t> balanced_radices(const SmallFactors& factors, int64_t max_radix, size_t stages) {
  for (;; ++stages) {
    std::vector<int64_t> radices(stages, 1);
    const bool all_fit = std::ranges::all_of(factors.primes(), [&](int prime) {
      int64_t& smallest = *std::ranges::min_element(radices);
      smallest *= prime;
      return smallest <= std::max<int64_t>(max_radix, prime);
    });
    if (all_fit) return radices;
  }
}

/// The least length from `minimum` whose only prime factors are 2, 3 and 5.
int64_t next_fast_length(int64_t minimum) {
  int64_t best = 2 * minimum;
  for (int64_t fives = 1; fives < best; fives *= 5) {
    for (int64_t odd = fives; odd < best; odd *= 3) {
      // A multiple of 16, so that two stages each have a multiple of four columns.
      int64_t length = 16 * odd;
      while (length < minimum) length *= 2;
      best = std::min(best, length);
    }
  }
  return best;
}

/// Room for the lines of `like`, with `size` complex numbers in each.
View complex_lines(const View& like, int64_t size) {
  return View::empty({like.shape[0], size, like.shape[2], 2}, like.dtype(), like.device());
}

/// Real lines of an even length as complex ones: the even positions are real parts, and the odd ones imaginary parts.
View neighbours_as_pairs(const View& real) { return real.select(3, 0).split(1, real.shape[1] / 2).transpose(2, 3); }

View real_parts(const View& pairs) { return pairs.slice(3, 0, 1); }

}  // namespace

SmallFactors::SmallFactors(int64_t size) {
  auto rest = static_cast<uint32_t>(size);
  for (int divisor = 2; divisor <= kMaxPrimeRadix && rest > 1; ++divisor) {
    for (; rest % divisor == 0; rest /= divisor) primes_[count_++] = divisor;
  }
  std::reverse(primes_.begin(), primes_.begin() + static_cast<ptrdiff_t>(count_));
  remainder = rest;
}

void FourierLowering::operator()(const Fourier& command) const {
  if (command.is_from_real()) return transform_from_real(command);
  command.is_to_real() ? transform_to_real(command) : transform_complex(command);
}

void FourierLowering::transform_complex(const Fourier& command) const {
  const auto& [inverse, scale, input, out] = command;
  const SmallFactors factors(command.size());
  if (factors.remainder > 1) return convolve_with_chirp(command);

  // Below this length, a second stage costs more than idle lanes do.
  constexpr int64_t kMinSplitSize = 64;
  const bool is_split = out.shape[0] * out.shape[2] < min_lines && command.size() >= kMinSplitSize;
  const std::vector<int64_t> radices = balanced_radices(factors, max_radix, is_split ? 2 : 1);
  const View spare = radices.size() > 2 ? complex_lines(out, command.size()) : View();
  FourierStage stage{.rest = command.size(), .inner = out.shape[2], .inverse = inverse, .input = input};
  size_t stages_left = radices.size();
  for (const int64_t radix : radices) {
    const bool is_last = --stages_left == 0;
    stage.radix = radix;
    stage.rest /= radix;
    stage.scale = is_last ? scale : 1;
    stage.roots = roots_of_unity(radix, radix, out);
    stage.twiddles = is_last ? View() : twiddle_factors(stage.rest, radix, out);
    // The stages alternate between two buffers, except for the last, which works in place.
    stage.out = is_last || stages_left % 2 == 1 ? out : spare;
    run_stage(stage);
    stage.input = stage.out;
    stage.inner *= radix;
  }
}

// Bluestein's algorithm. Since jk = (j² + k² - (k - j)²) / 2, a transform is a convolution with a chirp, between two
// products with its conjugate. The convolution may be padded to a length whose transforms are fast.
void FourierLowering::convolve_with_chirp(const Fourier& command) const {
  const auto& [inverse, scale, input, out] = command;
  const int64_t padded = next_fast_length(2 * command.size() - 1);
  const View factors = chirp(command.size(), out);
  const View filter = chirp_spectrum(command.size(), padded, out);
  const View signal = complex_lines(out, padded);
  const View spectrum = complex_lines(out, padded);
  modulate({Modulation::Mode::Product, inverse, 1, input, factors, signal});
  transform_complex({false, 1, signal, spectrum});
  modulate({Modulation::Mode::Product, inverse, 1 / static_cast<double>(padded), spectrum, filter, spectrum});
  transform_complex({true, 1, spectrum, signal});
  modulate({Modulation::Mode::Product, inverse, scale, signal, factors, out});
}

// An even length takes a complex transform of half its size. Packing two lines into one would also halve an odd
// length's work, but a line's NaN or rounding error would then reach its neighbour.
void FourierLowering::transform_from_real(const Fourier& command) const {
  const auto& [inverse, scale, input, out] = command;
  const int64_t size = command.size();
  if (size % 2 == 1) {
    const View signal = View::zeros(input.shape.with(3, 2), out.dtype(), out.device());
    const View spectrum = complex_lines(out, size);
    copy(input, real_parts(signal));
    transform_complex({inverse, scale, signal, spectrum});
    copy(spectrum.slice(1, 0, out.shape[1]), out);
    // Rounding noise here would flip the phase of a negative sum between π and -π.
    return fill(out.select(3, 1).select(1, 0), 0);
  }
  View pairs = neighbours_as_pairs(input);
  if (input.shape[2] > 1) {
    const View apart = std::exchange(pairs, complex_lines(out, size / 2));
    copy(apart, pairs);
  }
  const View spectrum = complex_lines(out, size / 2);
  transform_complex({inverse, 1, pairs, spectrum});
  modulate({Modulation::Mode::Unpack, inverse, scale / 2, spectrum, roots_of_unity(size / 2 + 1, size, out), out});
}

void FourierLowering::transform_to_real(const Fourier& command) const {
  const auto& [inverse, scale, input, out] = command;
  const int64_t size = command.size();
  if (size % 2 == 1) {
    // A frequency and its conjugate add up to twice the real part of either.
    const View spectrum = View::zeros(out.shape.with(3, 2), out.dtype(), out.device());
    const View signal = complex_lines(out, size);
    map(spectrum.slice(1, 1, size / 2), out.dtype(), [](Term x) { return x + x; }, input.slice(1, 1, size / 2));
    copy(real_parts(input.slice(1, 0, 1)), real_parts(spectrum.slice(1, 0, 1)));
    transform_complex({inverse, scale, spectrum, signal});
    return copy(real_parts(signal), out);
  }
  const View spectrum = complex_lines(out, size / 2);
  modulate({Modulation::Mode::Pack, inverse, scale, input, roots_of_unity(size / 2 + 1, size, out), spectrum});
  if (out.shape[2] == 1) return transform_complex({inverse, 1, spectrum, neighbours_as_pairs(out)});
  const View pairs = complex_lines(out, size / 2);
  transform_complex({inverse, 1, spectrum, pairs});
  copy(pairs, neighbours_as_pairs(out));
}

}  // namespace tw
