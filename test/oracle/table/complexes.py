"""A thin selection, for layouts and second derivatives. PyTorch's own samples cover every op in both complex dtypes."""

import torch

from samples import COMPLEXES, T, V, case, each, fixed

PARTS = ["float32", "float64"]
Z = {"dtypes": COMPLEXES}
AWAY_FROM_ZERO = {"low": 0.5, "high": 2}

CASES = [
    *each("complex polar", T(2, 1, **AWAY_FROM_ZERO), T(3), dtypes=PARTS),
    *each("angle conj real sgn", V(-2, 0, 0.5), dtypes=PARTS),
    case("vdot", T(3), T(3), dtypes=PARTS + COMPLEXES),
    *each("real imag view_as_real adjoint", T(2, 3), **Z),
    *each("abs angle sgn", V(3 - 4j, -1 + 0.5j, -2j), **Z),
    *each("abs angle sgn", V(0j), order=1, **Z),
    *each("add mul div", T(2, 1), T(3, **AWAY_FROM_ZERO), **Z),
    case("sub", T(3), 1 - 2j, alpha=0.5j, **Z),
    case("mul", T(3), 2j, dtypes=PARTS),
    case("pow", T(3, **AWAY_FROM_ZERO), T(3, low=-1, high=1), **Z),
    *each("exp log sqrt", T(3, **AWAY_FROM_ZERO), **Z),
    case(".mul_", T(2, 2), T(2), **Z),
    case("where", fixed([True, False, True]), T(2, 3), 1j, **Z),
    *each("eq isclose", V(1 + 2j, 1 + 2j, 3j), V(1 + 2j, 1 - 2j, 1 + 3j), **Z),
    *each("sum cumprod", T(2, 5, low=-1, high=1), 1, **Z),
    case("prod", V(1 + 1j, 0j, 2 - 1j), **Z),
    case("linalg.vector_norm", T(2, 3), dim=1, **Z),
    case("matmul", T(2, 2, 3), T(3, 2), **Z),
    case("einsum", "ij,jk,k", T(2, 2, low=-1, high=1), T(2, 3, low=-1, high=1), T(3), **Z),
    case("cat", [T(2, 1), fixed([[1.0], [2.0]], torch.float32)], 1, **Z),
    case("diagonal", T(3, 3), 1, **Z),
    case(".index_add_", T(3), 0, fixed([2, 2]), T(2), **Z),
]
