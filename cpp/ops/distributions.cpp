#include "ops/distributions.h"

#include <cmath>
#include <numbers>

#include "ops/copying.h"
#include "ops/indexing.h"
#include "ops/random.h"

namespace tw {
namespace {

/// The dtype in which the numbers for a tensor are worked out.
DType sampling_type(const Tensor& tensor) { return tensor.dtype() == DType::Float64 ? DType::Float64 : DType::Float32; }

/// Fills `self` with `formula` of a uniform number.
template <class Formula>
Tensor fill_by_inversion(const Tensor& self, const Formula& formula) {
  return copy_(self, pointwise("random", Typing::Any, formula, rand_like(self, sampling_type(self))));
}

/// As in PyTorch, a sample has a gradient of zero for its parameters.
Tensor with_zero_gradient(std::string_view name, const Tensor& sample, const Tensor& first, const Tensor& second = {}) {
  const auto zero = [](const Tensor& g) { return zeros_like(g); };
  return History(name).input(first, zero).input(second, zero).output(sample);
}

// Both Poisson samplers run a fixed number of rounds, and give a negative number where none succeeded. The counts make
// that rarer than one in ten million, which is the resolution of the uniform numbers.

/// Below this rate, inversion is used. The rejection method is valid only from here.
constexpr int kLargeRate = 10;

/// Sequential search of the cumulative distribution. The state is what is left of the uniform number, in units of the
/// present term, and -(count + 1) once the search has ended.
Tensor poisson_by_inversion(const Tensor& rate) {
  constexpr int kTerms = 32;
  constexpr int kTermsPerPass = 4;
  Tensor state = rand_like(rate) * exp(rate);
  for (int first = 1; first <= kTerms; first += kTermsPerPass) {
    const auto search = [&](Term left, Term lambda) {
      for (int k = first; k < first + kTermsPerPass; ++k) {
        left = where(lt(left, 0), left, where(lt(left, 1), -k, (left - 1) * k / lambda));
      }
      return left;
    };
    state = pointwise("poisson", Typing::Any, search, state, rate);
  }
  return -1 - state;
}

/// Hörmann's transformed rejection, PTRS, without its squeeze, which would only skip work that every lane does anyway.
Tensor poisson_by_rejection(const Tensor& rate) {
  constexpr int kRounds = 12;
  const auto a_of = [](Term b) { return -0.059 + 0.02483 * b; };
  const auto propose = [&](Term u, Term lambda, Term b) {
    return floor((2 * a_of(b) / (0.5 - abs(u)) + b) * u + 0.43 + lambda);
  };
  const auto log_probability = [](Term k, Term lambda) { return poisson_log_probability(k, lambda, k - lambda); };
  const auto accept = [&](Term earlier, Term k, Term log_p, Term u, Term v, Term b) {
    const Term margin = 0.5 - abs(u);
    const Term height = (1 - v) * (1.1239 + 1.1328 / (b - 3.4)) / (a_of(b) / (margin * margin) + b);
    return where(logical_and(lt(earlier, 0), logical_and(ge(k, 0), le(log(height), log_p))), k, earlier);
  };

  const Tensor b = 0.931 + 2.53 * sqrt(rate);
  Tensor sample = full_like(rate, -1);
  for (int round = 0; round < kRounds; ++round) {
    const Tensor u = rand_like(rate) - 0.5 + half_step(rate);
    const Tensor k = pointwise("poisson", Typing::Any, propose, u, rate, b);
    const Tensor log_p = pointwise("poisson", Typing::Any, log_probability, k, rate);
    sample = pointwise("poisson", Typing::Any, accept, sample, k, log_p, u, rand_like(rate), b);
  }
  return sample;
}

}  // namespace

double half_step(const Tensor& tensor) { return tensor.dtype() == DType::Float64 ? 0x1p-49 : 0x1p-25; }

Term waiting_time(Term uniform, double smallest) { return -log1p(-maximum(uniform, smallest)); }

Term poisson_log_probability(Term k, Term rate, Term excess) {
  // Stirling's series, arranged so that the large terms cancel before they are rounded.
  const Term correction = (1.0 / 12 - 1 / (360 * k * k)) / k;
  return where(eq(k, 0), -rate, excess - k * log1p(excess / rate) - 0.5 * log(2 * std::numbers::pi * k) - correction);
}

Tensor normal(const Operand& mean, const Operand& std) {
  const Tensor& model = mean.is_number() ? std : mean;
  check_floating(model);
  if (const std::optional<Scalar> number = std.as_number()) {
    check(number->as<double>() >= 0, kInvalidArgument, "std must not be negative, but is ", *number);
  } else {
    require_none(logical_not(ge(std, 0)), kInvalidArgument, "std must not be negative");
  }
  Tensor sample;
  {
    const GradMode untracked(false);
    const Tensor unit = randn(broadcast_shapes(mean.shape(), std.shape()), model.dtype(), common_device({mean, std}));
    const auto stretch = [](Term z, Term centre, Term spread) { return centre + z * spread; };
    sample = to(pointwise("normal", Typing::Any, stretch, unit, mean, std), model.dtype());
  }
  return with_zero_gradient("normal", sample, mean, std);
}

Tensor poisson(const Tensor& rates) {
  check_floating(rates);
  const Tensor rate = to(detach(rates), sampling_type(rates));
  require_none(logical_not(logical_and(ge(rate, 0), isfinite(rate))), kInvalidArgument,
               "rates must be finite and not negative");
  const Tensor small = poisson_by_inversion(minimum(rate, kLargeRate));
  const Tensor large = poisson_by_rejection(maximum(rate, kLargeRate));
  const auto pick = [](Term lambda, Term if_small, Term if_large) {
    const Term count = where(lt(lambda, kLargeRate), if_small, if_large);
    return where(ge(count, 0), count, round(lambda));
  };
  const Tensor sample = pointwise("poisson", Typing::Any, pick, rate, small, large);
  return with_zero_gradient("poisson", to(sample, rates.dtype()), rates);
}

Tensor exponential_(const Tensor& self, double rate) {
  check_floating(self);
  check(rate > 0, kInvalidArgument, "lambd must be positive, but is ", rate);
  return fill_by_inversion(self, [&](Term u) { return waiting_time(u, half_step(self)) / rate; });
}

Tensor log_normal_(const Tensor& self, double mean, double std) {
  check_floating(self);
  check(std > 0, kInvalidArgument, "std must be positive, but is ", std);
  const auto stretch = [&](Term z) { return exp(mean + z * std); };
  return copy_(self, pointwise("log_normal_", Typing::Any, stretch, randn_like(self, sampling_type(self), {})));
}

Tensor cauchy_(const Tensor& self, double median, double sigma) {
  check_floating(self);
  check(sigma > 0, kInvalidArgument, "sigma must be positive, but is ", sigma);
  // The tangent, as the cotangent of the angle from the nearer pole: near a pole, that angle is exact and this is not.
  return fill_by_inversion(self, [&](Term u) {
    const Term centred = u - 0.5 + half_step(self);
    return median + sigma * sign(centred) / tan(std::numbers::pi * (0.5 - abs(centred)));
  });
}

Tensor geometric_(const Tensor& self, double p) {
  check(p > 0 && p < 1, kInvalidArgument, "p must be between 0 and 1, but is ", p);
  return fill_by_inversion(self, [&](Term u) { return ceil(waiting_time(u, half_step(self)) / -std::log1p(-p)); });
}

}  // namespace tw
