"""The elementwise ops that are formulas of the primitives, and the other names of ops."""

from samples import NUMBERS, T, V, case, each, inf, nan

ONE = ["float32"]
WIDE = ["float32", "float64"]
SOME = ["float32", "float16", "float64", "int32"]
SPECIAL = V(nan, inf, -inf, 0, -1, 2, grad=False)


def slowest_pairs(dtype, limit):
    """The largest Fibonacci numbers of a dtype, in both orders, which take Euclid's algorithm the most steps."""
    a, b = 1, 1
    while a + b <= limit:
        a, b = b, a + b
    return case("gcd", V(a, b, b), V(b, a, 0), dtypes=[dtype])


CASES = [
    *each("deg2rad rad2deg positive signbit", T(5), dtypes=SOME),
    *each("isneginf isposinf", SPECIAL),
    case("sinc", V(-2.5, -0.25, 0.03125, 0.0625, 1.375)),
    case("sinc", V(0), order=1),
    *each("copysign fmax fmin ldexp logaddexp2", T(2, 3), T(3, low=0.125)),
    *each("copysign fmax fmin", T(4), T(4), dtypes=["int32"]),
    case("copysign", T(3), -2),
    *each("fmax fmin logaddexp2", SPECIAL, V(1, inf, -inf, nan, nan, -inf, grad=False), dtypes=WIDE),
    case("heaviside", V(-1, 0, 2, 0, grad=False), V(5, 6, 7, 0, grad=False), dtypes=SOME),
    case("float_power", T(3, low=0.5), T(3), dtypes=["float64", "int32"]),
    case(".float_power_", T(3, low=0.5), 2.5, dtypes=["float64"]),
    *each("gcd lcm", V(12, 0, 7, 0, 9), V(18, 5, 3, 0, 9), dtypes=[each for each in NUMBERS if "int" in each]),
    *each("gcd lcm .gcd_ .lcm_", V(-12, 4, -9), V(18, -6, -3), dtypes=["int32"]),
    *[slowest_pairs(*pair) for pair in [("uint8", 255), ("int16", 2**15), ("int32", 2**31), ("int64", 2**63)]],
    *each(".deg2rad_ .rad2deg_ .sinc_", V(0.5, -1.25), dtypes=ONE),
    *each(".copysign_ .ldexp_", T(3, grad=False), V(-1, 2, 1, grad=False), dtypes=ONE),
    case(".heaviside_", V(-1, 0, 2, grad=False), V(5, grad=False), dtypes=ONE),
    *[
        case(form, V(1.25, 1.5) if name == "arccosh" else V(-0.5, 0.25), dtypes=ONE, order=0)
        for name in [
            "absolute",
            "arccos",
            "arccosh",
            "arcsin",
            "arcsinh",
            "arctan",
            "arctanh",
            "fix",
            "negative",
            "sgn",
        ]
        for form in (name, f".{name}_")
    ],
    *[
        case(form, V(1, 2, 3), V(2, 2, 2, grad=False), dtypes=ONE, order=1)
        for name in ["arctan2", "divide", "multiply", "subtract", "true_divide"]
        + ["greater", "greater_equal", "less", "less_equal", "not_equal"]
        for form in (name, f".{name}_")
    ],
    *each("clip .clip_", T(4), -1, 1, dtypes=ONE),
    *each("swapaxes swapdims moveaxis .swapaxes_ .swapdims_", T(2, 3, 1), 0, 2, dtypes=ONE),
    *each("concat concatenate row_stack", [T(1, 2), T(2, 2)], dtypes=ONE),
    case("ger", T(2), T(3), dtypes=ONE),
]
