"""NumPy's ways to join, split and place, and the products that are built on broadcasting."""

import torch

from samples import T, V, case, each, fixed

ONE = ["float32"]
SOME = ["float32", "float16", "int64", "bool"]
NUMERIC = ["float32", "float64", "int32"]
MASK = fixed([[True, False, True], [False, False, True]])

CASES = [
    *each("atleast_1d atleast_2d atleast_3d", [T(), T(2), T(2, 3)], dtypes=ONE),
    case("atleast_2d", T(3), dtypes=ONE),
    case("broadcast_tensors", T(2, 1), T(3), dtypes=ONE),
    *each("hstack vstack dstack column_stack", [T(3), T(3)], dtypes=ONE),
    *each("hstack vstack dstack column_stack", [T(2, 3), T(2, 3)], dtypes=SOME),
    case("block_diag", T(2, 3), T(), T(2), dtypes=SOME),
    case("cartesian_prod", T(2), T(3), dtypes=SOME),
    *[case("tensor_split", T(2, 5), cuts, 1, dtypes=ONE) for cuts in (3, [1, -1], [3, 2, 9])],
    *each("hsplit vsplit dsplit", T(2, 4, 2), 2, dtypes=ONE),
    case("diag_embed", T(2, 3), -1, 2, 0, dtypes=SOME),
    case("diagflat", T(2, 2), 1, dtypes=ONE),
    case("diagonal_scatter", T(3, 4), T(2), 2, dtypes=SOME),
    case("select_scatter", T(2, 3), T(2), 1, -1, dtypes=SOME),
    case(".fill_diagonal_", T(2, 2, 2), 1, dtypes=SOME),
    *[case(".fill_diagonal_", T(7, 2), 9, wrap, dtypes=ONE, order=0) for wrap in (False, True)],
    *each("fliplr flipud ravel", T(2, 3), dtypes=ONE),
    *[case("rot90", T(2, 3, 2), turns, [1, 0], dtypes=ONE) for turns in (0, 1, 2, -1)],
    case("take", T(2, 3), fixed([[5, 0], [-1, 2]]), dtypes=SOME),
    *each("masked_scatter .masked_scatter_", T(2, 3), MASK, T(2, 2), dtypes=SOME),
    case("unravel_index", V(0, 7, 23), [2, 3, 4], dtypes=["int32", "int64"]),
    case(".sum_to_size", T(2, 3, 2), 3, 1, dtypes=NUMERIC),
    case("logspace", -1, 2, 4, dtypes=ONE),
    case("logspace", 0, 6, 7, dtype=torch.int32, dtypes=["int32"]),
    case("logspace", 0.5, 3, 3, 2, dtypes=ONE),
    *[
        case(op, *size, dtypes=["int64"])
        for op in ("tril_indices", "triu_indices")
        for size in [(3, 4), (4, 2, -1), (2, 3, 5), (2, 3, -5), (0, 3)]
    ],
    *each("addbmm .addbmm_", T(2, 2), T(3, 2, 4), T(3, 4, 2), beta=2, alpha=3, dtypes=NUMERIC),
    *each("addmv .addmv_", T(2), T(2, 3), T(3), beta=2, alpha=3, dtypes=NUMERIC),
    *each("addr .addr_", T(2, 3), T(2), T(3), beta=2, alpha=3, dtypes=NUMERIC),
    case("cross", T(2, 3), T(1, 3), 1, dtypes=NUMERIC),
    case("cross", T(3, 3), T(3, 3), dtypes=ONE),
    case("inner", T(2, 3), T(2, 2, 3), dtypes=NUMERIC),
    case("kron", T(2, 3), T(2), dtypes=NUMERIC),
]
