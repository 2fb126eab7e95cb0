#include "probability/closed_forms.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/arithmetic.h"
#include "probability/special.h"

namespace tw {
namespace {

using std::numbers::egamma;
using std::numbers::ln2;
using std::numbers::pi;
constexpr double kLogPi = 1.1447298858494002;
constexpr double kLogRootTwoPi = (ln2 + kLogPi) / 2;

Term squared(Term x) { return x * x; }
Term log_beta(Term a, Term b) { return lgamma(a) + lgamma(b) - lgamma(a + b); }
Term log1p_exp(Term x) {
  return add_logarithms(x, x.constant(0), [](Term gap) { return log1p(exp(gap)); });
}

/// A product in which a weight of zero beats an infinity.
Term weighted(Term weight, Term x) { return weight * where(logical_and(eq(weight, 0), isinf(x)), 0, x); }

/// The logarithm of the probability of one sequence of trials.
Term log_likelihood(Term logit, Term successes, Term failures) {
  return -weighted(successes, log1p_exp(-logit)) - weighted(failures, log1p_exp(logit));
}

Term normal_log_prob(Term loc, Term scale, Term x) {
  return -0.5 * squared((x - loc) / scale) - log(scale) - kLogRootTwoPi;
}

Term gamma_entropy(Term shape, Term rate) { return shape - log(rate) + lgamma(shape) + (1 - shape) * digamma(shape); }

/// The mean of log(x) for a uniform x.
Term uniform_mean_log(Term low, Term high) { return (times_log(high, high) - times_log(low, low)) / (high - low) - 1; }

struct ClosedForm {
  std::string_view name;
  size_t arity;
  Expression expression;
};

template <class... Terms>
ClosedForm from_function(std::string_view name, Term (*function)(Terms...)) {
  return {name, sizeof...(Terms), expression_of<sizeof...(Terms)>(function)};
}

/// As plain functions, formulas of one arity share the code that builds their expressions.
struct ClosedForms : std::vector<ClosedForm> {
  void operator()(std::string_view name, auto formula) { push_back(from_function(name, +formula)); }
};

// A `cumulant` is the logarithm of the mean of e^(tx). It and `meanLog` serve the divergences between families.

void add_location_scale_families(ClosedForms& add) {
  add("Normal.logProb", normal_log_prob);
  add("Normal.cdf", [](Term loc, Term scale, Term x) { return ndtr((x - loc) / scale); });
  add("Normal.icdf", [](Term loc, Term scale, Term p) { return loc + scale * ndtri(p); });
  add("Normal.entropy", [](Term /*loc*/, Term scale) { return log(scale) + (0.5 + kLogRootTwoPi); });
  add("Normal.cumulant", [](Term loc, Term scale, Term t) { return loc * t + 0.5 * squared(scale * t); });

  add("LogNormal.mean", [](Term loc, Term scale) { return exp(loc + 0.5 * squared(scale)); });
  add("LogNormal.mode", [](Term loc, Term scale) { return exp(loc - squared(scale)); });
  add("LogNormal.variance", [](Term loc, Term scale) { return expm1(squared(scale)) * exp(2 * loc + squared(scale)); });

  add("HalfNormal.logProb",
      [](Term scale, Term x) { return where(ge(x, 0), normal_log_prob(x.constant(0), scale, x) + ln2, -INFINITY); });
  add("HalfNormal.cdf", [](Term scale, Term x) { return erf(x / scale / std::numbers::sqrt2); });
  add("HalfNormal.icdf", [](Term scale, Term p) { return scale * std::numbers::sqrt2 * erfinv(p); });
  add("HalfNormal.entropy", [](Term scale) { return log(scale) + (0.5 + kLogRootTwoPi - ln2); });
  add("HalfNormal.variance", [](Term scale) { return squared(scale) * (1 - 2 / pi); });

  add("Uniform.logProb", [](Term low, Term high, Term x) {
    return where(logical_and(le(low, x), lt(x, high)), 0, -INFINITY) - log(high - low);
  });
  add("Uniform.cdf", [](Term low, Term high, Term x) { return clip((x - low) / (high - low), 0, 1); });
  add("Uniform.icdf", [](Term low, Term high, Term p) { return low + p * (high - low); });
  add("Uniform.entropy", [](Term low, Term high) { return log(high - low); });
  add("Uniform.mean", [](Term low, Term high) { return (low + high) / 2; });
  add("Uniform.variance", [](Term low, Term high) { return squared(high - low) / 12; });
  add("Uniform.meanLog", uniform_mean_log);
  add("Uniform.meanLogComplement", [](Term low, Term high) { return uniform_mean_log(1 - high, 1 - low); });
  add("Uniform.cumulant", [](Term low, Term high, Term t) {
    const Term span = (high - low) * t;
    return low * t + log(expm1(span) / span);
  });

  add("Laplace.logProb", [](Term loc, Term scale, Term x) { return -log(2 * scale) - abs(x - loc) / scale; });
  add("Laplace.cdf", [](Term loc, Term scale, Term x) {
    const Term z = (x - loc) / scale;
    const Term tail = 0.5 * exp(where(lt(z, 0), z, -z));
    return where(lt(z, 0), tail, 1 - tail);
  });
  add("Laplace.icdf", [](Term loc, Term scale, Term p) {
    const Term is_lower = lt(p, 0.5);
    return loc + where(is_lower, scale, -scale) * log(2 * where(is_lower, p, 1 - p));
  });
  add("Laplace.entropy", [](Term /*loc*/, Term scale) { return 1 + log(2 * scale); });
  add("Laplace.variance", [](Term /*loc*/, Term scale) { return 2 * squared(scale); });

  add("Cauchy.logProb",
      [](Term loc, Term scale, Term x) { return -kLogPi - log(scale) - log1p(squared((x - loc) / scale)); });
  add("Cauchy.cdf", [](Term loc, Term scale, Term x) { return atan2(scale, loc - x) / pi; });
  add("Cauchy.icdf", [](Term loc, Term scale, Term p) { return loc + scale * tan(pi * (p - 0.5)); });
  add("Cauchy.entropy", [](Term /*loc*/, Term scale) { return log(scale) + (2 * ln2 + kLogPi); });

  add("Gumbel.logProb", [](Term loc, Term scale, Term x) {
    const Term z = (loc - x) / scale;
    return z - exp(z) - log(scale);
  });
  add("Gumbel.cdf", [](Term loc, Term scale, Term x) { return exp(-exp((loc - x) / scale)); });
  add("Gumbel.icdf", [](Term loc, Term scale, Term p) { return loc - scale * log(-log(p)); });
  add("Gumbel.entropy", [](Term /*loc*/, Term scale) { return log(scale) + (1 + egamma); });
  add("Gumbel.mean", [](Term loc, Term scale) { return loc + scale * egamma; });
  add("Gumbel.variance", [](Term /*loc*/, Term scale) { return squared(scale) * (pi * pi / 6); });
  add("Gumbel.cumulant", [](Term loc, Term scale, Term t) { return loc * t + lgamma(1 - scale * t); });

  add("StudentT.logProb", [](Term df, Term loc, Term scale, Term x) {
    const Term normalizer = log(scale) + 0.5 * (log(df) + kLogPi) + lgamma(0.5 * df) - lgamma(0.5 * (df + 1));
    return -0.5 * (df + 1) * log1p(squared((x - loc) / scale) / df) - normalizer;
  });
  add("StudentT.entropy", [](Term df, Term /*loc*/, Term scale) {
    const Term half = 0.5 * df;
    const Term above = half + 0.5;
    return log(scale) + above * (digamma(above) - digamma(half)) + 0.5 * (log(df) + kLogPi) + lgamma(half) -
           lgamma(above);
  });
  add("StudentT.mean", [](Term df, Term loc, Term /*scale*/) { return where(gt(df, 1), loc, NAN); });
  add("StudentT.variance", [](Term df, Term /*loc*/, Term scale) {
    const Term exists = gt(df, 2);
    return where(exists, squared(scale) * df / where(exists, df - 2, 1), where(gt(df, 1), INFINITY, NAN));
  });
}

void add_gamma_families(ClosedForms& add) {
  add("Exponential.logProb", [](Term rate, Term x) { return log(rate) - rate * x; });
  add("Exponential.cdf", [](Term rate, Term x) { return -expm1(-rate * x); });
  add("Exponential.icdf", [](Term rate, Term p) { return -log1p(-p) / rate; });
  add("Exponential.entropy", [](Term rate) { return 1 - log(rate); });
  add("Exponential.variance", [](Term rate) { return 1 / squared(rate); });
  add("Exponential.meanLog", [](Term rate) { return -egamma - log(rate); });
  add("Exponential.cumulant", [](Term rate, Term t) { return -log1p(-t / rate); });

  add("Gamma.logProb", [](Term shape, Term rate, Term x) {
    return shape * log(rate) + times_log(shape - 1, x) - rate * x - lgamma(shape);
  });
  add("Gamma.cdf", [](Term shape, Term rate, Term x) { return igamma(shape, rate * x); });
  add("Gamma.entropy", gamma_entropy);
  add("Gamma.mean", [](Term shape, Term rate) { return shape / rate; });
  add("Gamma.mode", [](Term shape, Term rate) { return clip((shape - 1) / rate, 0, INFINITY); });
  add("Gamma.variance", [](Term shape, Term rate) { return shape / squared(rate); });
  add("Gamma.meanLog", [](Term shape, Term rate) { return digamma(shape) - log(rate); });
  add("Gamma.cumulant", [](Term shape, Term rate, Term t) { return -shape * log1p(-t / rate); });

  add("Beta.logProb",
      [](Term a, Term b, Term x) { return times_log(a - 1, x) + times_log1p(b - 1, -x) - log_beta(a, b); });
  add("Beta.entropy", [](Term a, Term b) {
    return log_beta(a, b) - (a - 1) * digamma(a) - (b - 1) * digamma(b) + (a + b - 2) * digamma(a + b);
  });
  add("Beta.mean", [](Term a, Term b) { return a / (a + b); });
  add("Beta.variance", [](Term a, Term b) { return a * b / (squared(a + b) * (a + b + 1)); });
  add("Beta.meanLog", [](Term a, Term b) { return digamma(a) - digamma(a + b); });
}

void add_discrete_families(ClosedForms& add) {
  add("Bernoulli.logProb", [](Term logit, Term x) { return log_likelihood(logit, x, 1 - x); });
  add("Bernoulli.mode", [](Term p) { return where(eq(p, 0.5), NAN, gt(p, 0.5)); });
  add("Bernoulli.variance", [](Term p) { return p * (1 - p); });

  add("Binomial.logWays", [](Term n, Term k) { return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1); });
  add("Binomial.logLikelihood", [](Term n, Term logit, Term k) { return log_likelihood(logit, k, n - k); });
  add("Binomial.mode", [](Term n, Term p) { return minimum(floor((n + 1) * p), n); });
  add("Binomial.variance", [](Term n, Term p) { return n * p * (1 - p); });

  add("Geometric.logProb", [](Term p, Term k) { return times_log1p(k, -p) + log(p); });
  add("Geometric.entropy", [](Term p) { return -log(p) - times_log1p(1 - p, -p) / p; });
  add("Geometric.mean", [](Term p) { return 1 / p - 1; });
  add("Geometric.variance", [](Term p) { return (1 / p - 1) / p; });
  add("Geometric.failuresWithin", [](Term p, Term time) { return floor(time / abs(log1p(-p))); });

  add("Poisson.logProb", [](Term rate, Term k) { return times_log(k, rate) - rate - lgamma(k + 1); });

  add("Categorical.weighted", weighted);
}

void add_divergences(ClosedForms& add) {
  add("kl.Normal", [](Term loc, Term scale, Term other_loc, Term other_scale) {
    const Term ratio = scale / other_scale;
    return 0.5 * (squared(ratio) + squared((loc - other_loc) / other_scale) - 1) - log(ratio);
  });
  add("kl.Laplace", [](Term loc, Term scale, Term other_loc, Term other_scale) {
    const Term ratio = scale / other_scale;
    const Term distance = abs(loc - other_loc);
    return distance / other_scale + ratio * exp(-distance / scale) - log(ratio) - 1;
  });
  add("kl.Cauchy", [](Term loc, Term scale, Term other_loc, Term other_scale) {
    return log1p((squared(scale - other_scale) + squared(loc - other_loc)) / (4 * scale * other_scale));
  });
  add("kl.Exponential", [](Term rate, Term other) { return other / rate - log(other / rate) - 1; });
  add("kl.Gamma", [](Term shape, Term rate, Term other_shape, Term other_rate) {
    return other_shape * log(rate / other_rate) + lgamma(other_shape) - lgamma(shape) +
           (shape - other_shape) * digamma(shape) + (other_rate - rate) * (shape / rate);
  });
  add("kl.Beta", [](Term a, Term b, Term c, Term d) {
    return log_beta(c, d) - log_beta(a, b) + (a - c) * digamma(a) + (b - d) * digamma(b) +
           (c + d - a - b) * digamma(a + b);
  });
  add("kl.Poisson",
      [](Term rate, Term other) { return times_log(rate, rate) - times_log(rate, other) - rate + other; });
  add("kl.Geometric",
      [](Term p, Term q) { return log(p / q) + (times_log1p(1 - p, -p) - times_log1p(1 - p, -q)) / p; });
  // One outcome's share. A logarithm may come from a clamped probability, so the probabilities decide the edges.
  add("kl.outcome", [](Term p, Term log_p, Term q, Term log_q) {
    const Term is_regular = logical_and(p, q);
    return where(is_regular, p * where(is_regular, log_p - log_q, 0), where(p, INFINITY, 0));
  });

  // The cross-entropies of any distribution with one family, from that family's parameters and the other's moments.
  add("crossEntropy.Normal", [](Term loc, Term scale, Term mean, Term variance) {
    return 0.5 * variance / squared(scale) - normal_log_prob(loc, scale, mean);
  });
  add("crossEntropy.Gamma", [](Term shape, Term rate, Term mean, Term mean_log) {
    return lgamma(shape) - shape * log(rate) - (shape - 1) * mean_log + rate * mean;
  });
  add("crossEntropy.Beta", [](Term a, Term b, Term mean_log, Term mean_log_complement) {
    return log_beta(a, b) - (a - 1) * mean_log - (b - 1) * mean_log_complement;
  });
  add("crossEntropy.Gumbel", [](Term loc, Term scale, Term mean, Term cumulant) {
    return log(scale) + (mean - loc) / scale + exp(loc / scale + cumulant);
  });
  add("crossEntropy.LaplaceOfNormal", [](Term loc, Term scale, Term mean, Term deviation) {
    const Term z = (mean - loc) / (deviation * std::numbers::sqrt2);
    const Term mean_distance = deviation * std::numbers::sqrt2 * (std::numbers::inv_sqrtpi * exp(-z * z) + z * erf(z));
    return log(2 * scale) + mean_distance / scale;
  });
}

void add_transforms(ClosedForms& add) {
  add("AffineTransform.forward", [](Term loc, Term scale, Term x) { return loc + scale * x; });
  add("AffineTransform.inverse", [](Term loc, Term scale, Term y) { return (y - loc) / scale; });
  add("SigmoidTransform.logAbsDetJacobian", [](Term x) { return -x - 2 * log1p_exp(-x); });
  add("SoftplusTransform.inverse", [](Term y) { return y + log(-expm1(-y)); });
  add("TanhTransform.logAbsDetJacobian", [](Term x) { return 2 * (ln2 - x - log1p_exp(-2 * x)); });
}

ClosedForms all_closed_forms() {
  ClosedForms forms;
  add_location_scale_families(forms);
  add_gamma_families(forms);
  add_discrete_families(forms);
  add_divergences(forms);
  add_transforms(forms);
  return forms;
}

}  // namespace

Tensor closed_form(std::string_view name, const std::vector<Operand>& operands) {
  static const ClosedForms forms = all_closed_forms();
  const auto form = std::ranges::find(forms, name, &ClosedForm::name);
  check(form != forms.end() && form->arity == operands.size(), kInternalError, "there is no such formula as ", name);
  return run_pointwise(form->name, Typing::ToFloating, form->expression, Tensors(operands.begin(), operands.end()),
                       Into::New);
}

}  // namespace tw
