#include "ops/random.h"

#include <numbers>

#include "ops/copying.h"
#include "ops/indexing.h"
#include "ops/ordering.h"
#include "ops/reductions.h"
#include "ops/scans.h"
#include "ops/transfer.h"
#include "ops/views.h"

namespace tw {
namespace {

RandomStream stream;

/// 24 random bits for each element, as a float32 in [0, 1).
View draw_uniform(const Dims& shape, Device device) {
  View out = View::empty(shape, DType::Float32, device);
  dispatch(Random{stream.seed, stream.draws++, out});
  return out;
}

/// 32 random bits for each element.
Tensor draw_words(const Dims& shape, Device device) {
  const auto half_word = [&] { return to(Tensor(draw_uniform(shape, device)) * 65536, DType::UInt32); };
  const Tensor high = half_word();
  return pointwise("random", Typing::Any, [](Term a, Term b) { return a * 65536 + b; }, high, half_word());
}

/// One past the end of the unbroken run of whole numbers that a dtype holds, or for int64, the last of them.
int64_t end_of_whole_numbers(DType dtype) {
  if (is_16_bit_float(dtype)) return (dtype == DType::Float16 ? 1 << 11 : 1 << 8) + 1;
  if (is_floating(dtype)) return (int64_t{1} << (dtype == DType::Float32 ? 24 : 53)) + 1;
  if (dtype == DType::Int64) return INT64_MAX;
  return dtype == DType::Bool ? 2 : int64_t{1} << (8 * item_size(dtype) - (is_unsigned(dtype) ? 0 : 1));
}

void check_probability(double p) { check(p >= 0 && p <= 1, kInvalidArgument, "p must be from 0 to 1, but is ", p); }

}  // namespace

RandomStream& random_stream() { return stream; }

void manual_seed(int64_t seed) { stream = {.seed = static_cast<uint64_t>(seed), .seedings = stream.seedings + 1}; }

Tensor get_rng_state() {
  ++stream.seedings;  // A trace that has seen the position cannot be replayed at another.
  const View state = View::empty({2}, DType::Int64, Device::Cpu);
  std::ranges::copy(std::array{stream.seed, stream.draws}, state.data<uint64_t>());
  return Tensor(state);
}

void set_rng_state(const Tensor& state) {
  check(state.dtype() == DType::Int64 && state.shape() == Dims{2}, kInvalidArgument,
        "expected what getRngState() gave, but got a ", state.dtype(), " tensor of shape ", state.shape());
  const View host = read_values(state, DType::Int64);
  stream = {host.data<uint64_t>()[0], host.data<uint64_t>()[1], stream.seedings + 1};
}

Tensor rand(const Dims& shape, DType dtype, Device device) {
  if (dtype == DType::Float32) return Tensor(draw_uniform(shape, device));
  Tensor out = empty(shape, dtype, device);
  check_floating(out);
  const View high = draw_uniform(shape, device);
  if (dtype == DType::Float64) {
    map(out.view(), dtype, [](Term a, Term b) { return a + b * 0x1p-24; }, high, draw_uniform(shape, device));
  } else {
    static constexpr double kLargestHalfBelowOne = 1 - 0x1p-11;
    map(out.view(), dtype, [](Term a) { return minimum(a, kLargestHalfBelowOne); }, high);
  }
  return out;
}

Tensor randn(const Dims& shape, DType dtype, Device device) {
  Tensor out = empty(shape, dtype, device);
  check_floating(out);
  const View radius = rand(shape, compute_type(dtype), device).view();
  const View angle = rand(shape, compute_type(dtype), device).view();
  const auto box_muller = [](Term u, Term v) { return sqrt(-2 * log(1 - u)) * cos(2 * std::numbers::pi * v); };
  map(out.view(), dtype, box_muller, radius, angle);
  return out;
}

Tensor uniform_(const Tensor& self, double from, double to) {
  check(from <= to, kInvalidArgument, "expected from <= to, but got ", from, " and ", to);
  const auto stretch = [&](Term u) { return from + u * (to - from); };
  return copy_(self, pointwise("uniform_", Typing::Any, stretch, rand(self.shape(), self.dtype(), self.device())));
}

Tensor normal_(const Tensor& self, double mean, double std) {
  check(std >= 0, kInvalidArgument, "std must not be negative, but is ", std);
  const auto stretch = [&](Term z) { return mean + z * std; };
  return copy_(self, pointwise("normal_", Typing::Any, stretch, randn(self.shape(), self.dtype(), self.device())));
}

Tensor rand_like(const Tensor& input, MaybeDType dtype, MaybeDevice device) {
  return rand(input.shape(), dtype.value_or(input.dtype()), device.value_or(input.device()));
}

Tensor randn_like(const Tensor& input, MaybeDType dtype, MaybeDevice device) {
  return randn(input.shape(), dtype.value_or(input.dtype()), device.value_or(input.device()));
}

Tensor randint(int64_t low, int64_t high, const Dims& shape, DType dtype, Device device) {
  check(low < high, kInvalidArgument, "low must be less than high, but they are ", low, " and ", high);
  for (const int64_t bound : {low, high - 1}) full({}, bound, dtype, device);  // Refuses one that does not fit.
  const uint64_t range = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  const Tensor words = draw_words(shape, device);
  if (range <= UINT32_MAX) return to(to(fmod(words, range), DType::Int64) + low, dtype);
  const auto join = [&](Term upper, Term lower) {
    const Term bits = bitwise_xor(bitwise_left_shift(upper, 32), lower);
    if (range <= INT64_MAX) return fmod(bitwise_and(bits, INT64_MAX), range) + low;
    // Over half of all int64 values are in range. One that is not lands in it when its top bit is flipped.
    return where(logical_and(ge(bits, low), lt(bits, high)), bits, bitwise_xor(bits, INT64_MIN));
  };
  return to(pointwise("randint", Typing::Any, join, to(words, DType::Int64), draw_words(shape, device)), dtype);
}

Tensor random_(const Tensor& self, int64_t from, std::optional<int64_t> to) {
  const DType dtype = self.dtype();
  if (!to && dtype == DType::UInt32 && from == 0) return copy_(self, draw_words(self.shape(), self.device()));
  const int64_t end = to.value_or(end_of_whole_numbers(dtype));
  check(dtype != DType::Bool || (from >= 0 && end <= 2), kInvalidArgument, "a bool is 0 or 1");
  check(dtype != DType::Int64 || to || capabilities(self.device()).integer_bits == 64, kLimitExceeded, "the '",
        self.device(), "' device holds int64 in 32 bits, so give the range");
  return copy_(self, randint(from, end, self.shape(), dtype, self.device()));
}

Tensor randperm(int64_t count, DType dtype, Device device) {
  return to(argsort(draw_words({count}, device), 0, false), dtype);
}

Tensor bernoulli(const Tensor& input, std::optional<double> p) {
  if (p) {
    check_probability(*p);
  } else {
    check_floating(input);
    require_none(logical_not(logical_and(ge(input, 0), le(input, 1))), kInvalidArgument,
                 "probabilities must be from 0 to 1");
  }
  return to(lt(rand_like(input, DType::Float32), p ? Operand(*p) : Operand(input)), input.dtype());
}

Tensor multinomial(const Tensor& input, int64_t samples, bool replacement) {
  check_floating(input);
  check(input.rank() == 1 || input.rank() == 2, kShapeMismatch, "input must be 1-d or 2-d, but has shape ",
        input.shape());
  check(samples > 0 && (replacement || samples <= input.size(-1)), kInvalidArgument, "cannot draw ", samples,
        " samples from ", input.size(-1), " categories");
  const Tensor weights = to(detach(input), compute_type(input.dtype()));
  const Tensor total = sum(weights, Dims{-1}, true);
  require_none(logical_not(logical_and(ge(weights, 0), logical_and(gt(total, 0), isfinite(total)))), kInvalidArgument,
               "weights must be finite and not negative, and not all zero");
  if (!replacement) {
    // Each category waits an exponential time at its own rate, and the first to arrive are drawn.
    const auto promptness = [](Term weight, Term u) { return weight / (1e-10 - log1p(-u)); };
    return topk(pointwise("multinomial", Typing::Any, promptness, weights, rand_like(weights)), samples, -1, true)[1];
  }
  const Tensor cumulative = cumsum(weights, -1);
  const Tensor marks = 1 - rand(input.shape().with(input.rank() - 1, samples), weights.dtype(), input.device());
  return searchsorted(cumulative, marks * narrow(cumulative, -1, -1, 1));
}

Tensor dropout(const Tensor& input, double p, bool training, Into into) {
  check_probability(p);
  if (!training || p == 0) return input;
  check_floating(input);
  const Tensor kept = ge(rand_like(input, DType::Float32), p);
  return pointwise(
      "dropout", Typing::Any, into, [&](Term x, Term keep) { return x * (keep * (p < 1 ? 1 / (1 - p) : 0)); }, input,
      kept);
}

}  // namespace tw
