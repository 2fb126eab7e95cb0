"""The distributions and their divergences as PyTorch computes them, and SciPy's probabilities for the samplers."""

import itertools
from functools import partial
from unittest.mock import patch

import numpy as np
import torch
from scipy import stats
from torch import distributions

from encoding import camel_case, encode_gradients, encode_values, gradients_of

DIGITS = 10
PROPERTIES = "mean mode variance stddev probs logits df scale_tril covariance_matrix precision_matrix"


class D:
    """A class of torch.distributions and its arguments, where a list of numbers stands for a tensor."""

    def __init__(self, name, *args, **kwargs):
        self.name, self.args, self.kwargs = name, args, kwargs

    def build(self, tensors):
        """The object and its description. Its tensors are added to `tensors`, and described by their places there."""

        def both(value):
            if isinstance(value, D):
                return value.build(tensors)
            if isinstance(value, tuple):
                return [list(each) for each in zip(*map(both, value))]
            if not isinstance(value, (list, torch.Tensor)):
                return value, value
            is_leaf = isinstance(value, list)
            tensors.append(torch.as_tensor(value, dtype=torch.float64).requires_grad_(is_leaf))
            return tensors[-1], {"tensor": len(tensors) - 1}

        args, kwargs = [both(each) for each in self.args], {key: both(each) for key, each in self.kwargs.items()}
        name, _, member = self.name.partition(".")
        made = getattr(distributions, name)(*[each for each, _ in args], **{key: v for key, (v, _) in kwargs.items()})
        named = {camel_case(key): each for key, (_, each) in kwargs.items()}
        description = {"class": name, "member": member, "args": [each for _, each in args], "named": named}
        return getattr(made, member) if member else made, description


def constant(values):
    return torch.tensor(values, dtype=torch.float64)


LOC, SCALE = [-0.5, 1.25], [[0.75], [2.0]]
REALS, POSITIVES, FRACTIONS = [[[-1.5, 0.25]], [[3.0, 1.0]]], [[[0.25, 1.5]], [[4.0, 0.75]]], [[[0.125, 0.75]]]
COUNTS = constant([[[0, 3]], [[1, 7]]])
WEIGHTS = [[1.0, 2.0, 5.0], [0.5, 0.25, 0.125]]
COVARIANCE = [[2.0, 0.5, -0.25], [0.5, 1.0, 0.25], [-0.25, 0.25, 1.5]]
FACTORS = [[[[1.0, 0, 0], [0.5, 2.0, 0], [-1.0, 0.25, 0.5]]], [[[0.75, 0, 0], [0, 1.0, 0], [0.5, 0.5, 1.5]]]]
VECTORS = [[0.5, -1.0, 2.0], [0.0, 0.25, 1.0]]
NORMAL = D("Normal", LOC, SCALE)
EXP, TANH = D("ExpTransform"), D("TanhTransform")

# Each distribution, with values for `log_prob` and `cdf`.
CASES = [
    *[(D(name, LOC, SCALE), REALS) for name in ["Normal", "Laplace", "Cauchy", "Gumbel"]],
    (D("Normal", 1, [0.5]), [0.75]),
    (D("Normal", [0.0], 1), [-30.0]),
    (D("LogNormal", LOC, [[0.75], [1.25]]), POSITIVES),
    (D("Uniform", [-2.0, 0.125], [[3.5], [4.0]]), REALS),
    (D("Uniform", [0.0, 0.0], 1, validate_args=False), constant([-1, 2])),
    *[(D(name, [0.5, 3.0]), POSITIVES) for name in ["HalfNormal", "Exponential", "Chi2"]],
    (D("Gamma", [0.5, 3.0], SCALE), POSITIVES),
    (D("Gamma", constant([1, 3]), [2.0]), constant([0, 1.5])),
    (D("Beta", [0.5, 3.0], SCALE), FRACTIONS),
    (D("StudentT", [0.5, 1.5, 6.0], 1, SCALE), [-1.5, 0.25, 3.0]),
    (D("Dirichlet", WEIGHTS), [[[0.125, 0.25, 0.625]], [[0.5, 0.25, 0.25]]]),
    (D("Bernoulli", [0.25, 0.5, 0.875]), constant([[0], [1]])),
    (D("Bernoulli", logits=[-12.0, 0.0, 1.5]), constant([[0], [1]])),
    (D("Bernoulli", logits=constant([-200, 200])), constant([[0], [1]])),
    (D("Binomial", 7, [0.25, 0.625]), COUNTS),
    (D("Binomial", constant([3, 9]), logits=[[-1.0], [0.5]]), COUNTS),
    (D("Geometric", [0.25, 0.625]), COUNTS),
    (D("Geometric", logits=[-1.0, 0.5]), COUNTS),
    (D("Poisson", [0.5, 6.25]), COUNTS),
    (D("Poisson", constant([0, 0])), constant([0, 2])),
    (D("Categorical", WEIGHTS), constant([[0, 2], [1, 1], [2, 0]])),
    (D("Categorical", logits=[VECTORS[:1], VECTORS[1:]]), constant([0, 2, 1])),
    (D("Categorical", logits=constant([0, -np.inf, 1])), constant([0, 1])),
    (D("OneHotCategorical", logits=VECTORS), constant([[[0, 0, 1]], [[1, 0, 0]]])),
    (D("Multinomial", 5, WEIGHTS), constant([[[0, 2, 3]], [[1, 1, 1]]])),
    (D("Multinomial", 4, logits=VECTORS[0]), constant([1, 0, 3])),
    (D("MultivariateNormal", VECTORS, COVARIANCE), [VECTORS[1:], [[1.0, 1.0, -2.0]]]),
    (D("MultivariateNormal", VECTORS[0], precision_matrix=COVARIANCE), VECTORS[1]),
    (D("MultivariateNormal", VECTORS, scale_tril=FACTORS), [[[VECTORS[1]]], [[[1.0, 1.0, -2.0]]]]),
    (D("Independent", NORMAL, 1), REALS),
    (D("Independent", D("Bernoulli", logits=VECTORS), 2), constant([[0, 1, 1], [1, 0, 0]])),
    (D("MixtureSameFamily", D("Categorical", [[1.0, 3.0], [2.0, 0.5]]), NORMAL), REALS),
    (
        D("MixtureSameFamily", D("Categorical", logits=LOC), D("Independent", D("Laplace", VECTORS, 1.5), 1)),
        [[1.0, 1.0, -2.0]],
    ),
    (D("TransformedDistribution", NORMAL, (TANH,)), [[[-0.5, 0.75]]]),
    (D("TransformedDistribution", NORMAL, D("SigmoidTransform")), FRACTIONS),
    (D("TransformedDistribution", NORMAL, D("SoftplusTransform")), POSITIVES),
    (D("TransformedDistribution", D("Gumbel", [0.5], 2), (EXP, D("AffineTransform", 5, [-2.0, -0.5]))), REALS),
    (D("TransformedDistribution", D("Exponential", [0.5, 3.0]), D("ExpTransform.inv")), [[-1.5, 0.25]]),
    (
        D("TransformedDistribution", NORMAL, D("ComposeTransform", (D("AffineTransform", LOC, 2.0, 1), EXP))),
        POSITIVES,
    ),
]

# Two of each class, with batches that broadcast. Every pair that PyTorch has a divergence for is recorded.
PAIRS = [
    *[(D(name, LOC, SCALE), D(name, 0.25, [1.5, 0.5])) for name in ["Normal", "Laplace", "Cauchy", "LogNormal"]],
    (D("Gumbel", LOC, [[0.75], [1.25]]), D("Gumbel", 0.25, [1.5, 2.0])),
    *[(D(name, [0.5, 3.0], SCALE), D(name, [1.5, 0.75], 1.25)) for name in ["Gamma", "Beta"]],
    *[(D(name, [0.5, 3.0]), D(name, SCALE)) for name in ["Exponential", "HalfNormal", "Poisson"]],
    (D("Uniform", [0.125, 0.25], [[0.5], [0.875]]), D("Uniform", [-1.0, 0.0], [1.5])),
    (D("Uniform", constant([-1, 0.25]), constant([0.5, 3])), D("Uniform", constant([0.125, -1]), constant([2, 0.75]))),
    *[(D(name, [0.25, 0.625]), D(name, logits=SCALE)) for name in ["Bernoulli", "Geometric"]],
    (D("Bernoulli", constant([0, 1, 0.5, 0.5, 0])), D("Bernoulli", constant([0.5, 0.5, 0, 1, 0])), "alone"),
    (D("Binomial", 5, [0.25, 0.625]), D("Binomial", 5, logits=SCALE)),
    (D("Binomial", 6, constant([0.25])), D("Binomial", 5, constant([0.5])), "alone"),
    *[(D(name, WEIGHTS), D(name, logits=VECTORS[0])) for name in ["Categorical", "OneHotCategorical"]],
    (D("Categorical", constant([[0, 1, 1], [1, 1, 1]])), D("Categorical", constant([0, 1, 3])), "alone"),
    (D("Dirichlet", WEIGHTS), D("Dirichlet", [1.5, 1.0, 0.75])),
    (D("MultivariateNormal", VECTORS, COVARIANCE), D("MultivariateNormal", VECTORS[0], scale_tril=FACTORS)),
    (D("Independent", NORMAL, 1), D("Independent", D("Laplace", [0.25, 1.0], 2), 1)),
    (D("TransformedDistribution", NORMAL, TANH), D("TransformedDistribution", D("Normal", 0, [1.0]), TANH), "alone"),
]


def outcome(compute, leaves):
    """Its values and, where PyTorch's are all finite, its gradients. None if PyTorch does not have it."""
    try:
        output = compute()
    except (NotImplementedError, AttributeError):
        return None
    record = {"outputs": [encode_values(output, DIGITS)], "isInteger": not output.is_floating_point()}
    try:
        gradients = output.isfinite().all() and gradients_of([output], leaves)
    except NotImplementedError:
        return record
    if gradients and all(each is None or each.isfinite().all() for each in gradients):
        record["gradients"] = encode_gradients(gradients, leaves, DIGITS)
    return record


def described(tensors):
    return [encode_values(each) | {"leaf": each.requires_grad} for each in tensors]


def member_record(case, values):
    tensors = []
    made, description = case.build(tensors)
    tensors += [torch.as_tensor(values, dtype=torch.float64).requires_grad_(isinstance(values, list))]
    tensors += [torch.tensor([0.0625, 0.75], dtype=torch.float64).view(2, *[1] * len(made.sample().shape))]
    value, probability = tensors[-2], tensors[-1].requires_grad_()
    members = {name: lambda name=name: getattr(made, name) for name in PROPERTIES.split()} | {
        "entropy": made.entropy,
        "enumerate_support": made.enumerate_support,
        "log_prob": lambda: made.log_prob(value),
        "cdf": lambda: made.cdf(value),
        "icdf": lambda: made.icdf(probability),
    }
    leaves = [each for each in tensors if each.requires_grad]
    return {
        "made": [description],
        "args": described(tensors),
        "shapes": [list(each) for each in (made.batch_shape, made.event_shape, made.sample([4, 1]).shape)],
        "hasRsample": made.has_rsample,
        "members": {camel_case(name): outcome(compute, leaves) for name, compute in members.items()},
    }


def divergence(p, q):
    """Some of PyTorch's rules index with masks that they do not broadcast, so the batches are broadcast first."""
    shape = torch.broadcast_shapes(p.batch_shape, q.batch_shape)
    return distributions.kl_divergence(p.expand(shape), q.expand(shape))


def divergence_records():
    mixed = [pair for pair in PAIRS if len(pair) == 2]
    pairs = list(itertools.product([p for p, _ in mixed], [q for _, q in mixed]))
    for p, q in pairs + [pair[:2] for pair in PAIRS if len(pair) > 2]:
        tensors = []
        (first, second), made = zip(p.build(tensors), q.build(tensors))
        leaves = [each for each in tensors if each.requires_grad]
        if result := outcome(partial(divergence, first, second), leaves):
            yield {"made": made, "args": described(tensors), "members": {"klDivergence": result}}


class Mixture:
    """Of SciPy's distributions, in the little of their interface that `sampler_record` uses."""

    def __init__(self, *weighted):
        self.cdf = lambda x: sum(weight * each.cdf(x) for weight, each in weighted)
        self.ppf = lambda _: np.linspace(-2, 4, 16)


def categories(*weights):
    return stats.rv_discrete(values=(range(len(weights)), np.array(weights) / sum(weights)))


DIRECTION = np.array([1.0, -2.0, 0.5])
PROJECTED = stats.norm(DIRECTION @ VECTORS[0], np.sqrt(DIRECTION @ COVARIANCE @ DIRECTION))

# Each sampler, the distribution of its samples, and for vectors, the weights of the sum that has that distribution.
SAMPLERS = [
    (D("Normal", 1, 2), stats.norm(1, 2)),
    (D("Laplace", 1, 2), stats.laplace(1, 2)),
    (D("Cauchy", 1, 2), stats.cauchy(1, 2)),
    (D("Gumbel", 1, 2), stats.gumbel_r(1, 2)),
    (D("Uniform", -1, 2), stats.uniform(-1, 3)),
    (D("HalfNormal", 2), stats.halfnorm(0, 2)),
    (D("Exponential", 4), stats.expon(0, 0.25)),
    (D("LogNormal", 0, 0.5), stats.lognorm(0.5)),
    *[(D("Gamma", shape, 2), stats.gamma(shape, 0, 0.5)) for shape in [0.1, 0.9, 1, 3.5, 1e6]],
    (D("Chi2", 3), stats.chi2(3)),
    *[(D("Beta", a, b), stats.beta(a, b)) for a, b in [(0.5, 0.75), (2, 5), (0.1, 30), (400, 900)]],
    *[(D("StudentT", df, 1, 2), stats.t(df, 1, 2)) for df in [0.75, 6]],
    (D("Dirichlet", [1.0, 0.25, 5.0]), stats.beta(1.25, 5), [1, 1, 0]),
    (D("Bernoulli", 0.3), stats.bernoulli(0.3)),
    *[
        (D("Binomial", n, p), stats.binom(n, p))
        for n, p in [(1, 0.4), (19, 0.5), (20, 0.5), (12, 0.875), (100, 0.1), (500, 0.7), (1e6, 0.3), (1e7, 2e-6)]
    ],
    (D("Geometric", 0.2), stats.geom(0.2, -1)),
    (D("Poisson", 12.5), stats.poisson(12.5)),
    (D("Categorical", [1.0, 0.0, 2.0, 5.0]), categories(1, 0, 2, 5)),
    (D("OneHotCategorical", WEIGHTS[0]), categories(*WEIGHTS[0]), [0, 1, 2]),
    (D("Multinomial", 9, WEIGHTS[0]), stats.binom(9, 3 / 8), [1, 1, 0]),
    (D("MultivariateNormal", VECTORS[0], COVARIANCE), PROJECTED, DIRECTION.tolist()),
    (D("Independent", D("Normal", LOC, [3.0, 4.0]), 1), stats.norm(sum(LOC), 5), [1, 1]),
    (
        D("MixtureSameFamily", D("Categorical", [1.0, 3.0]), D("Normal", [-1.0, 2.0], [0.5, 1.0])),
        Mixture((0.25, stats.norm(-1, 0.5)), (0.75, stats.norm(2, 1))),
    ),
    (D("TransformedDistribution", D("Uniform", 0, 1), D("SigmoidTransform.inv")), stats.logistic()),
]


def sampler_record(case, reference, weights=None):
    """Bins for Pearson's test, each up to and including its edge, with two narrow ones in each tail."""
    levels = [0.002, 0.02, *np.linspace(0.1, 0.9, 9), 0.98, 0.998]
    edges = np.unique(np.float32(reference.ppf(levels))).astype(float)
    edges = edges[(reference.cdf(edges) > 1e-3) & (reference.cdf(edges) < 1 - 1e-3)]
    tensors = []
    return {
        "made": [case.build(tensors)[1]],
        "args": described(tensors),
        "weights": weights,
        "edges": edges.tolist(),
        "probabilities": np.diff([0, *reference.cdf(edges), 1]).round(DIGITS).tolist(),
        "limit": round(stats.chi2.isf(1e-4, len(edges)), 2),
    }


class Digamma(torch.autograd.Function):
    """PyTorch's own trigamma, which is this function's gradient, has only nine digits."""

    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return torch.special.psi(x)

    @staticmethod
    def backward(context, gradient):
        return gradient * torch.special.zeta(2, *context.saved_tensors).detach()


@patch("torch.digamma", Digamma.apply)
@patch("torch.Tensor.digamma", lambda x: Digamma.apply(x))
def distribution_records():
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        return [
            *[member_record(*case) for case in CASES],
            *divergence_records(),
            *[sampler_record(*sampler) for sampler in SAMPLERS],
        ]
    finally:
        torch.set_default_dtype(default)
