"""The ops that may read back from the GPU, because their results' shapes or values are needed on the CPU."""

from samples import T, V, case, each, fixed

SOME = ["float32", "int64", "uint8"]
MASK = fixed([[True, False, True], [False, False, True]])

CASES = [
    case("nonzero", T(2, 3, low=0, high=1), dtypes=SOME + ["bool"]),
    case("nonzero", V(0, 0), as_tuple=True),
    case("masked_select", T(3), MASK),
    case(".at", T(2, 3, 2), MASK, reference=lambda x, mask: x[mask]),
    case(".index_put_", T(2, 3), [MASK], T(3)),
    case("unique", V(3, 1, 3, 0, 1, 3, grad=False), return_inverse=True, return_counts=True, dtypes=SOME),
    case("unique", T(data=[[1, 0, 1], [2, 3, 2]], grad=False), dim=1, return_inverse=True),
    case("unique_consecutive", V(3, 3, 1, 3, 0, 0, grad=False), True, True, dtypes=SOME),
    case("unique_consecutive", T(data=[[1, 1, 0], [2, 2, 2]], grad=False), dim=1, return_inverse=True),
    case("argwhere", T(2, 3, low=0, high=1), dtypes=SOME),
    case("where", MASK, dtypes=["bool"]),
    case("tensor_split", T(5), fixed([1, 3]), dtypes=["float32"]),
    case(".at", T(2, 3), slice(None), [0, -1], reference=lambda x, *subscripts: x[subscripts]),
    case(".at", T(3, 3), [[0], [2]], [2, 1], reference=lambda x, *subscripts: x[subscripts]),
    case("bincount", V(3, 1, 3), minlength=5, dtypes=["int64", "uint8"]),
    case("bincount", fixed([2, 0, 2]), T(3, grad=False), dtypes=["float32"]),
    case("repeat_interleave", T(2, 3), fixed([2, 0, 1]), 1),
    case("F.one_hot", fixed([2, 0]), dtypes=["int64"]),
    *each("equal allclose", V(1, 2), V(1, 2), dtypes=SOME),
    *each("equal allclose", V(1, 2), V(1, 3), dtypes=SOME),
]
