#include "probability/samplers.h"

#include "ops/copying.h"
#include "ops/distributions.h"
#include "ops/random.h"
#include "ops/softmax.h"

namespace tw {
namespace {

// A sampler gives a negative number where no round succeeded. The counts of rounds make that rarer than one in ten
// million, which is the resolution of the uniform numbers.

Tensor in_compute_type(const Tensor& parameter) {
  check_floating(parameter);
  return to(parameter, compute_type(parameter.dtype()));
}

/// A gamma number as `base` times e^`log_factor`, which may be too small for a float.
struct GammaFactors {
  Tensor base;
  Tensor log_factor;
};

/// Marsaglia and Tsang's method, which accepts at least 95% of its proposals. It needs a shape of at least 1, so a
/// smaller one is raised by 1, and the sample is then multiplied by a power of a uniform number.
GammaFactors gamma_factors(const Tensor& shape) {
  constexpr int kRounds = 6;
  const auto accept = [](Term earlier, Term d, Term z, Term u) {
    const Term w = z * rsqrt(9 * d);
    // (1 + w)³ - 1. The test is NaN, and so fails, where the cube is negative.
    const Term growth = w * (3 + w * (3 + w));
    const Term is_accepted = lt(log1p(-u), 0.5 * z * z + d * (3 * log1p(w) - growth));
    return where(logical_and(lt(earlier, 0), is_accepted), (1 + w) * (1 + w) * (1 + w), earlier);
  };
  const Tensor d = pointwise("gamma", Typing::Any, [](Term a) { return a + lt(a, 1) - 1.0 / 3; }, shape);
  Tensor cube = full_like(shape, -1);
  for (int round = 0; round < kRounds; ++round) {
    const Tensor z = randn_like(shape, {}, {});
    cube = pointwise("gamma", Typing::Any, accept, cube, d, z, rand_like(shape));
  }
  const auto log_factor = [&](Term a, Term u) { return where(lt(a, 1), -waiting_time(u, half_step(shape)) / a, 0); };
  return {abs(cube) * d, pointwise("gamma", Typing::Any, log_factor, shape, rand_like(shape))};
}

Tensor log_gamma_sample(const Tensor& shape) {
  const auto [base, log_factor] = gamma_factors(detach(shape));
  const Tensor sample = log(base) + log_factor;
  const auto gradient = [shape = Saved(shape), sample = Saved::output(sample)](const Tensor& g) {
    const auto slope = [](Term a, Term log_x) {
      // Below e^-40, the distribution function is x^a / a! to the last digit.
      const Term x = exp(maximum(log_x, -40));
      return where(lt(log_x, -40), (digamma(a + 1) - log_x) / a, gamma_quantile_slope(a, x) / x);
    };
    return g * pointwise("dirichlet", Typing::Any, slope, *shape, *sample);
  };
  return History("dirichlet").input(shape, gradient).output(sample);
}

/// Below this mean, inversion is used. The rejection method is valid only from here.
constexpr int kLargeMean = 10;

/// Sequential search, as for Poisson numbers.
Tensor binomial_by_inversion(const Tensor& trials, const Tensor& probability) {
  constexpr int kTerms = 33;
  constexpr int kTermsPerPass = 3;
  const auto start = [](Term u, Term n, Term p) { return u * exp(-n * log1p(-p)); };
  Tensor state = pointwise("binomial", Typing::Any, start, rand_like(trials), trials, probability);
  const Tensor odds = probability / (1 - probability);
  for (int first = 1; first <= kTerms; first += kTermsPerPass) {
    const auto search = [&](Term left, Term n, Term ratio) {
      for (int k = first; k < first + kTermsPerPass; ++k) {
        left = where(lt(left, 0), left, where(lt(left, 1), -k, (left - 1) * k / (relu(n - (k - 1)) * ratio)));
      }
      return left;
    };
    state = pointwise("binomial", Typing::Any, search, state, trials, odds);
  }
  return -1 - state;
}

/// Hörmann's transformed rejection, BTRS, without its squeeze.
Tensor binomial_by_rejection(const Tensor& trials, const Tensor& probability) {
  constexpr int kRounds = 14;
  const auto run = [](const auto& formula, const auto&... operands) {
    return pointwise("binomial", Typing::Any, formula, operands...);
  };
  // But for a constant, this is the probability of k successes and of n - k failures, each as a Poisson count.
  const auto log_probability = [](Term k, Term n, Term mean) {
    const Term excess = k - mean;
    return poisson_log_probability(k, mean, excess) + poisson_log_probability(n - k, n - mean, -excess);
  };
  const auto propose = [](Term u, Term mean, Term a, Term b) {
    return floor((2 * a / (0.5 - abs(u)) + b) * u + 0.5 + mean);
  };
  const auto headroom = [](Term log_p, Term log_peak, Term u, Term v, Term a, Term b) {
    const Term margin = 0.5 - abs(u);
    return log_p - log_peak - log((1 - v) / (a / (margin * margin) + b));
  };
  const auto accept = [](Term earlier, Term k, Term n, Term room) {
    return where(logical_and(logical_and(lt(earlier, 0), ge(room, 0)), le(k, n)), k, earlier);
  };

  const Tensor mean = trials * probability;
  const Tensor deviation = sqrt(mean * (1 - probability));
  const Tensor b = 1.15 + 2.53 * deviation;
  const Tensor a = 0.0248 * b + 0.01 * probability - 0.0873;
  const Tensor log_peak =
      run(log_probability, floor(mean + probability), trials, mean) + log((2.83 + 5.1 / b) * deviation);
  Tensor sample = full_like(trials, -1);
  for (int round = 0; round < kRounds; ++round) {
    const Tensor u = rand_like(trials) - 0.5 + half_step(trials);
    const Tensor k = run(propose, u, mean, a, b);
    const Tensor log_p = run(log_probability, k, trials, mean);
    sample = run(accept, sample, k, trials, run(headroom, log_p, log_peak, u, rand_like(trials), a, b));
  }
  return sample;
}

}  // namespace

Tensor standard_gamma(const Tensor& concentration) {
  const Tensor shape = in_compute_type(concentration);
  const auto [base, log_factor] = gamma_factors(detach(shape));
  const Tensor sample = base * exp(log_factor);
  const auto gradient = [shape = Saved(shape), sample = Saved::output(sample)](const Tensor& g) {
    return g * gamma_quantile_slope(*shape, *sample);
  };
  return to(History("standard_gamma").input(shape, gradient).output(sample), concentration.dtype());
}

Tensor dirichlet(const Tensor& concentration) {
  // From logarithms, because with small concentrations every gamma number of a row may underflow.
  return to(softmax(log_gamma_sample(in_compute_type(concentration)), -1, {}), concentration.dtype());
}

Tensor binomial(const Tensor& trials, const Tensor& probability) {
  const Tensor n = in_compute_type(detach(trials));
  const Tensor p = in_compute_type(detach(probability));
  // Both methods count the rarer outcome.
  const Tensor rarer = minimum(p, 1 - p);
  const Tensor mean = n * rarer;
  const Tensor small = binomial_by_inversion(n, rarer);
  const Tensor large = binomial_by_rejection(n, rarer);
  const auto pick = [](Term total, Term chance, Term expected, Term if_small, Term if_large) {
    const Term drawn = where(lt(expected, kLargeMean), if_small, if_large);
    const Term count = where(ge(drawn, 0), drawn, round(expected));
    return where(gt(chance, 0.5), total - count, count);
  };
  return to(pointwise("binomial", Typing::Any, pick, n, p, mean, small, large), probability.dtype());
}

}  // namespace tw
