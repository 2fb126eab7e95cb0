import torch

from samples import ALL, FLOATS, INTEGERS, NUMBERS, T, V, case, each, fixed, inf, nan

EDGES = V(nan, inf, -inf, 0, -1, 1, 0.0009765625, -9, 50, 1000, -1000, grad=False)
LEFT_EDGES = V(nan, 1, inf, -inf, 0, -3, -9, 0, inf, -1, 2, 5, grad=False)
RIGHT_EDGES = V(1, nan, inf, 3, 0, 3, 0.5, -1, -inf, 5, -2, -inf, grad=False)
SIGNED = FLOATS + ["int32", "int64", "int8"]
WIDE = ["float32", "float64"]

CASES = [
    *each("abs neg relu square .abs_ .relu_", T(7), dtypes=NUMBERS),
    *each("sign isnan logical_not", T(7), dtypes=ALL),
    *each("exp sin cos tanh sigmoid", T(7), dtypes=ALL),
    *each("reciprocal sqrt rsqrt log", T(7, low=0.25), dtypes=NUMBERS),
    *each(".exp_ .tanh_ .sin_ .square_", T(5)),
    *each("abs neg relu sign isnan reciprocal sqrt rsqrt exp log sin cos tanh sigmoid", EDGES),
    *each("sin cos", V(1e5, 2.0**40, -(2.0**100), 355, 0.75), dtypes=["float32", "float64"]),
    case("F.relu", T(5), inplace=True),
    *each("add mul maximum minimum eq ne lt le gt ge logical_and logical_or", T(2, 3), T(3), dtypes=ALL),
    *each("sub .add_ .sub_ .mul_", T(2, 3), T(2, 1), dtypes=NUMBERS),
    case(".lt_", T(2, 3), T(2, 1, grad=False), dtypes=NUMBERS),
    *each("add sub mul div pow maximum minimum eq ne lt le gt ge logical_and", LEFT_EDGES, RIGHT_EDGES),
    *each("add sub", T(3), T(3), alpha=3, dtypes=NUMBERS),
    case("add", T(3), T(3), alpha=0.5, beta=-2, reference=lambda a, b, alpha, beta: beta * a + alpha * b),
    case("mul", T(3), T(3), alpha=0.5, reference=lambda a, b, alpha: alpha * a * b),
    case("div", T(2, 3), T(3, low=1), dtypes=NUMBERS),
    case("pow", T(2, 3, low=0.5), T(3, low=0), dtypes=NUMBERS),
    case("pow", V(0, 1, -1, -1, 2), V(0, -2, -3, -2, -1), dtypes=["int32", "int64"]),
    *[case("pow", T(5, low=0.5), exponent) for exponent in (0, 1, 2, 3, 0.5, -0.5, -1, 1.5, -4)],
    case("pow", V(0, -3), 2),
    case("pow", 2, T(4)),
    case("where", fixed([[True], [False]]), T(2, 3), T(3), dtypes=ALL),
    case("where", fixed([True, False]), T(2), -inf),
    case("add", T(), T(), dtypes=NUMBERS),
    case("add", T(0, 3), T(3)),
    case("mul", V(1), 1e30, dtypes=["float32"]),
    # Promotion and wrapping.
    *[case("add", T(3), number, dtypes=ALL) for number in (2, 0.5, True)],
    *[
        case("mul", T(3), fixed([1, 2, 3], other), dtypes=SIGNED + ["uint8", "bool"])
        for other in (torch.int8, torch.uint8, torch.float16)
    ],
    *[case("mul", T(3), fixed(2, other), dtypes=SIGNED + ["uint8", "bool"]) for other in (torch.int64, torch.float32)],
    case("mul", V(100, 127, 3), V(100, 127, 90), dtypes=INTEGERS),
    case("mul", V(2**31 - 1, 46341, 16777217), V(3, 46341, 1), dtypes=["int32", "uint32"]),
    case("add", V(2**62, -(2**53) - 1), V(2**62 - 1, -2), dtypes=["int64"]),
    *[
        case(".to", T(6, low=0), target, dtypes=ALL[:8] + ["bool"])
        for target in (torch.float16, torch.int8, torch.bool, torch.int64)
    ],
    case(
        ".to",
        V(65504, 65520, 2049, 2051, 2.0**-24, 2.0**-25, 3 * 2.0**-25, -(2.0**-15), nan, grad=False),
        torch.float16,
        dtypes=["float32"],
    ),
    *each("floor ceil trunc round", T(7), dtypes=NUMBERS),
    case("round", V(0.5, 1.5, 2.5, -0.5)),
    *[case("round", V(12.375, -147.25), decimals=places, dtypes=WIDE) for places in (1, -1)],
    *each("frac exp2 expm1 tan atan sinh cosh asinh erf erfc", T(7)),
    *each("log1p log2 log10 acosh", T(5, low=1.125), dtypes=FLOATS + ["int32"]),
    *each("asin acos atanh", T(7, low=-0.875, high=0.875)),
    *each("floor ceil trunc round frac exp2 expm1 log1p log2 log10 tan asin acos atan sinh cosh", EDGES),
    *each("asinh acosh atanh erf erfc isinf isfinite logit", EDGES),
    case("nan_to_num", EDGES, posinf=7, neginf=-7),
    case("logit", V(0, 0.25, 0.5, 1), 0.125),
    case("bitwise_not", T(4), dtypes=INTEGERS + ["bool"]),
    *each("bitwise_and bitwise_or bitwise_xor logical_xor", T(5, high=9), T(5, high=9), dtypes=INTEGERS + ["bool"]),
    *each("bitwise_left_shift bitwise_right_shift", T(5, low=-99, high=99), V(0, 1, 3, 7, 70), dtypes=INTEGERS),
    *each("fmod remainder floor_divide", V(-1, 7, -7, 6, 5), V(5, -2, -2, 3, 2), dtypes=SIGNED, order=0),
    *each("fmod remainder", T(6, high=9), T(6, low=1), dtypes=NUMBERS),
    *[case("div", V(-7, 7, 21, -1), V(2, -2, 7, 3), rounding_mode=mode, dtypes=SIGNED) for mode in ("trunc", "floor")],
    case("fmod", V(2.0**100, 16777215), V(7, 0.375), dtypes=WIDE, order=0),
    *each("atan2 hypot logaddexp xlogy", T(2, 3), T(3, low=0.25)),
    *each("atan2 hypot logaddexp xlogy fmod isclose", LEFT_EDGES, RIGHT_EDGES),
    case("isclose", V(1, 2, nan), V(1.125, 3, nan), 0.25, equal_nan=True),
    *each("addcmul addcdiv .addcmul_", T(3), T(3), T(3, low=1), value=0.5),
    case("lerp", T(4), T(4), T(4, low=0, high=1)),
    case("clamp", V(-2, -1, 0, 1, 2), -1, 1, dtypes=SIGNED),
    case("clamp", V(-2, 0.5, 2), V(-1, 0, 0), V(1, 1, 1)),
    case(".clamp_", EDGES, max=0.5),
    case(".masked_fill", T(2, 3), fixed([True, False, True]), 1, dtypes=ALL),
]
