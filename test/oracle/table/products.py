from samples import FLOATS, NUMBERS, T, V, case, each, nan


def gemm(a, b, c=None, alpha=1, beta=1, trans_a=False, trans_b=False):
    product = alpha * ((a.mT if trans_a else a) @ (b.mT if trans_b else b))
    return product if c is None else product + beta * c


MATMUL_SHAPES = [
    ((4,), (4,)),
    ((4,), (2, 4, 3)),
    ((2, 3, 4), (4,)),
    ((2, 3, 4), (4, 2)),
    ((2, 1, 2, 3), (3, 3, 1)),
    ((2, 0), (0, 3)),
    ((0, 2), (2, 3)),
]

CASES = [
    case("matmul", T(3, 5), T(5, 2), dtypes=NUMBERS),
    *[case("matmul", T(*a), T(*b)) for a, b in MATMUL_SHAPES],
    case("matmul", V(16777217, 46341), V(1, 46341), dtypes=["int32", "uint32"]),
    case("matmul", V(2**53 + 1, 2), V(3, 1), dtypes=["int64"]),
    case("mm", T(4, 4), T(4, 4)),
    case("bmm", T(2, 2, 3), T(2, 3, 2)),
    case("addmm", T(2), T(3, 4), T(4, 2), beta=2, alpha=3, dtypes=NUMBERS),
    case("addmm", V(nan, nan), T(1, 2), T(2, 2), beta=0),
    case("gemm", T(4, 3), T(4, 2), trans_a=True, reference=gemm),
    case("gemm", T(2, 3, 4), T(2, 4), c=T(3, 1), alpha=0.5, beta=-2, trans_b=True, reference=gemm),
    case("gemm", T(4, 3), T(2, 2, 4), c=T(), trans_a=True, trans_b=True, reference=gemm),
    case("F.linear", T(2, 2, 4), T(3, 4), T(3)),
    case("F.linear", T(4), T(3, 4)),
    case("baddbmm", T(2), T(2, 2, 3), T(2, 3, 2), beta=0.5, alpha=2),
    case("mv", T(2, 3), T(3)),
    *each("dot outer", T(3), T(3), dtypes=NUMBERS),
    case("trace", T(3, 4), dtypes=["float32", "int32"]),
    *[case("cdist", T(2, 3), T(2, 2, 3), p, dtypes=["float32", "float64"]) for p in (1, 2, 3)],
    case("cdist", T(2, 3), T(2, 3), compute_mode="use_mm_for_euclid_dist", dtypes=["float32"]),
    case("einsum", "bij, bjk -> bki", T(2, 2, 3), T(1, 3, 2)),
    case("einsum", "ii", T(3, 3)),
    case("einsum", "...i,i,j", T(2, 3), T(3), T(2), dtypes=FLOATS + ["int64"]),
    case("tensordot", T(2, 3, 2), T(3, 2)),
    case("tensordot", T(2, 3), T(2, 2), [[0], [-1]]),
]
