"""Where the textbook formulas overflow, cancel or cross a branch cut. Every value is exact in float32."""

from samples import COMPLEXES, V, case, each, inf, nan

HUGE, TINY = 2.0**126, 2.0**-100
VALUES = {"dtypes": COMPLEXES, "order": 0}

EXTREMES = [complex(HUGE, HUGE), complex(-HUGE, HUGE / 2), complex(TINY, -TINY), complex(-TINY, 1), 0j]
NEAR_ONE = [complex(1 + 2**-13, 2**-13), complex(-1 + 2**-13, 2**-20), complex(2**-20, 1 - 2**-13)]
NEAR_ZERO = [complex(2**-20, -(2**-18)), complex(-(2**-30), 2**-12)]
BESIDE_CUTS = [complex(x, y) for a in (2, -2) for b in (TINY, -TINY) for x, y in ((a, b), (b, a))]
# exp(88.875) is beyond float32, but its product with a cosine need not be.
STEEP = [complex(88.875, 0.75), complex(-88.875, 0.75), complex(200, 0), complex(-200, 1)]

CASES = [
    *each("abs angle sgn sqrt", V(*EXTREMES, *BESIDE_CUTS), **VALUES),
    case("div", V(complex(HUGE, HUGE), 1j, complex(TINY, TINY)), V(complex(HUGE, -HUGE), TINY, TINY * 1j), **VALUES),
    *each("log asin acos asinh acosh", V(*EXTREMES, *NEAR_ONE, *NEAR_ZERO, *BESIDE_CUTS), **VALUES),
    *each("log1p atanh", V(*EXTREMES, *NEAR_ONE, *NEAR_ZERO, *BESIDE_CUTS), **VALUES),
    *each("exp expm1 sinh tanh sigmoid", V(*STEEP, *NEAR_ZERO), **VALUES),
    case("cos", V(0.75 + 89.5j, 1 - 200j, 0j), **VALUES),
    case("pow", V(0j, -8 + 0j, 1j), V(2 + 0j, 0.25 + 0j, 1j), **VALUES),
    *each("isnan isinf isfinite", V(complex(nan, 1), complex(1, -inf), complex(inf, nan), 1j), **VALUES),
]
