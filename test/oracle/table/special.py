"""The special functions. The ULP sweep covers their values over the whole range."""

import mpmath
import torch

from samples import T, V, case, each, inf, nan

# Other names and forms of the same kernels need not compile shaders of their own.
ON_CPU = ["float64"]
WIDE = ["float32", "float64"]
POSITIVE = V(0.125, 0.75, 1.25, 2.5, 3.25, 9.5, 40)
EDGES = V(nan, -1, 0, 1, 2, grad=False)
SHAPES = [0.25, 0.25, 1, 3.5, 3.5, 24, 160, 160]
LIMITS = [0.5, 2, 0.75, 1.5, 6, 25, 150, 168]


class WithShapeGradient(torch.autograd.Function):
    """PyTorch has no gradient for the shape of `igamma`, so a difference of mpmath's values stands in."""

    @staticmethod
    def forward(context, shape, limit):
        context.save_for_backward(shape, limit)
        return torch.igamma(shape, limit)

    @staticmethod
    def backward(context, gradient):
        def slope(shape, limit):
            return float(mpmath.diff(lambda a: mpmath.gammainc(a, 0, limit, regularized=True), shape))

        slopes = [slope(*pair) for pair in zip(*(each.tolist() for each in context.saved_tensors))]
        return gradient * gradient.new_tensor(slopes), None


CASES = [
    *each("lgamma digamma", POSITIVE),
    *each("lgamma digamma", V(-3.25, -1.75, -0.25), dtypes=WIDE),
    *[case("polygamma", order, POSITIVE, dtypes=WIDE) for order in (0, 2, 5)],
    case("polygamma", 3, V(-3.25, -1.75, -0.25), dtypes=WIDE),
    *each(".polygamma .polygamma_", POSITIVE, 2, dtypes=ON_CPU),
    case("mvlgamma", T(2, 3, low=2.5, high=6), 3),
    case("mvlgamma", V(2, 5), 2, dtypes=["int32"]),
    case(".mvlgamma_", V(2.5, 4), 2, dtypes=ON_CPU),
    case("erfinv", V(-0.96875, -0.5, 0, 0.125, 0.875)),
    case("special.ndtri", V(0.0078125, 0.25, 0.5, 0.875)),
    *each("i0 special.i0e special.i1 special.i1e", V(-9, -2.25, -0.5, 0.25, 1.75), dtypes=WIDE),
    *each("i0 special.i1", V(0), dtypes=WIDE),
    case("special.ndtr", V(-2.25, -0.5, 0, 1.75)),
    case("special.log_ndtr", V(-11.5, -2.25, -1, 0, 0.25, 1.75), dtypes=WIDE),
    case("special.erfcx", V(-2.25, -0.5, 0, 0.25, 1), dtypes=WIDE),
    case("special.entr", V(0.125, 0.75, 2.5)),
    case("special.entr", V(0, -1), dtypes=WIDE, order=1),
    case("special.xlog1py", T(2, 3), T(3, low=-0.5)),
    case("special.xlog1py", V(0, 0, 0, 0, 1, grad=False), V(-1, -2, inf, nan, -1, grad=False), dtypes=WIDE),
    case("special.xlog1py", 2, T(3, low=0), dtypes=ON_CPU),
    *each("igamma igammac", V(*SHAPES[:5], grad=False), V(*LIMITS[:5]), dtypes=WIDE),
    case("igamma", V(*SHAPES), V(*LIMITS, grad=False), dtypes=ON_CPU, reference=WithShapeGradient.apply, order=1),
    *each("igamma igammac", V(0, 0, 1, -1, inf, 1, grad=False), V(0, 1, 0, 1, 1, inf, grad=False), dtypes=WIDE),
    *each("lgamma digamma erfinv special.ndtri special.entr", EDGES, dtypes=ON_CPU),
    *each("lgamma special.log_ndtr", V(1, 3), dtypes=["int32"]),
    *each(".lgamma_ .digamma_ .erfinv_ .i0_", V(0.25, 0.5), dtypes=ON_CPU),
    *each(".igamma_ .igammac_", V(0.5, 2, grad=False), V(1, 3, grad=False), dtypes=ON_CPU),
    *[
        case(f"special.{name}", V(0.25, 0.5), dtypes=ON_CPU, order=0)
        for name in [
            "digamma",
            "erf",
            "erfc",
            "erfinv",
            "exp2",
            "expit",
            "expm1",
            "gammaln",
            "i0",
            "log1p",
            "logit",
            "psi",
            "sinc",
        ]
    ],
    *each("special.gammainc special.gammaincc special.xlogy", V(0.5, 2), V(1, 3), dtypes=ON_CPU, order=0),
    *each("special.softmax special.log_softmax special.logsumexp", T(2, 3), 1, dtypes=ON_CPU, order=0),
    case("special.multigammaln", V(2.5, 4), 2, dtypes=ON_CPU, order=0),
    case("special.polygamma", 2, V(2.5, 4), dtypes=ON_CPU, order=0),
]
