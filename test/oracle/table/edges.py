"""Values and gradients at the edges of each function's domain, and outside it."""

from samples import V, case, each, inf, nan
from table.networks import ACTIVATIONS

POINTS = [nan, inf, -inf, 0, -1, 1, 2, -2.5, 0.5]
EDGES = V(*POINTS)


def edges(ops, *args, **kwargs):
    return each(ops, *args, dtypes=["float32", "float64"], order=1, **kwargs)


def pairs(ops, keeps=lambda x, y: True, **kwargs):
    """Every pair of the points, or those that `keeps` accepts. docs/differences.md says what happens at the others."""
    kept = [(x, y) for x in POINTS for y in POINTS if keeps(x, y)]
    return edges(ops, V(*(x for x, _ in kept)), V(*(y for _, y in kept)), **kwargs)


CASES = [
    *edges("abs neg sign relu square reciprocal sqrt rsqrt floor ceil trunc round frac", EDGES),
    *edges("exp exp2 expm1 log log2 log10 log1p logit sigmoid erf erfc", EDGES),
    *edges("sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", EDGES),
    *edges(ACTIVATIONS.replace("F.hardsigmoid", ""), EDGES),
    case("F.hardsigmoid", EDGES, dtypes=["float32"]),
    *edges("F.gelu", EDGES, approximate="tanh"),
    *edges("nan_to_num", EDGES, 0, 7, -7),
    *edges("logit", EDGES, 0.125),
    *edges("clamp", EDGES, -1, 1),
    *edges("clamp", EDGES, min=0),
    *edges("clamp", EDGES, max=0),
    *edges("acosh", V(-9200, -10346.75, -1e7)),
    *edges("atan log log1p sqrt", V(1e15, 1e30)),
    *edges("hypot", V(1e30, 1e-30, 3e19), V(2e30, 3e-30, 1)),
    *[case for exponent in (0, 1, 2, 3, 0.5, -1, -2) for case in edges("pow", EDGES, exponent)],
    *[case for exponent in (-0.5, 1.5) for case in edges("pow", V(*(x for x in POINTS if x != -inf)), exponent)],
    *[case for base in (0, 1, 2, -2) for case in edges("pow", base, EDGES)],
    # Second derivatives at zero.
    *[case("pow", V(0, 0.5, 1), exponent) for exponent in (0, 1, 2, 3)],
    *pairs("mul div pow maximum minimum fmod atan2 hypot clamp"),
    *pairs("remainder", lambda x, _: abs(x) != inf),
    *pairs("logaddexp", lambda x, y: not (x == y and abs(x) == inf)),
    *pairs("xlogy", lambda x, y: not (x == 0 and y in (0, inf))),
    *pairs("F.l1_loss F.mse_loss F.smooth_l1_loss F.huber_loss", reduction="none"),
    *pairs("F.kl_div", lambda _, target: target != 0, reduction="none"),
    *pairs("F.binary_cross_entropy_with_logits", reduction="none"),
    case("floor_divide", V(*POINTS, *POINTS, grad=False), V(*[-2] * 9, *POINTS[::-1], grad=False)),
]
