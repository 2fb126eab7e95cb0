"""Each matrix has a batch, because the tests also repeat a tensor along its first dimension."""

import torch

from samples import T, case, fixed, inf


class M(T):
    """Well-conditioned matrices, whose singular values and eigenvalues are far apart."""

    def __init__(self, *shape, hermitian=False):
        super().__init__(*shape, low=-0.5, high=0.5)
        self.hermitian = hermitian

    def values(self, dtype, generator):
        values = super().values(dtype, generator)
        values = values + values.mH if self.hermitian else values
        values.diagonal(0, -2, -1).add_(2 * torch.arange(1, min(self.shape[-2:]) + 1))
        return values


class Shuffled(M):
    """Its rows are out of order, so that LU must pivot."""

    def values(self, dtype, generator):
        return super().values(dtype, generator).roll(1, -2)


SQUARE, TALL, WIDE = Shuffled(1, 3, 3), Shuffled(1, 3, 2), Shuffled(1, 2, 3)
DOMINANT, HERMITIAN = M(1, 3, 3), M(1, 3, 3, hermitian=True)
RIGHT_SIDES = T(2, 3, 1)


def in_both_fields(op, *args, **kwargs):
    """The GPUs run only the real case, since they have no complex128."""
    return [case(op, *args, dtypes=dtypes, **kwargs) for dtypes in (["float32", "float64"], ["complex128"])]


def in_complex(op, *args, **kwargs):
    return case(op, *args, dtypes=["complex128"], **kwargs)


def in_float64(op, *args, **kwargs):
    return case(op, *args, dtypes=["float64"], **kwargs)


CASES = [
    *in_both_fields("linalg.cholesky", HERMITIAN),
    in_complex("linalg.cholesky_ex", HERMITIAN, upper=True),
    *in_both_fields("cholesky_solve", RIGHT_SIDES, DOMINANT),
    in_float64("cholesky_inverse", T(data=[[[2, 1], [0, 3]]]), upper=True),
    *in_both_fields("linalg.solve_triangular", DOMINANT, RIGHT_SIDES, upper=True),
    in_complex("linalg.solve_triangular", DOMINANT, T(1, 2, 3), upper=True, left=False, unitriangular=True),
    *in_both_fields("linalg.lu", SQUARE),
    *[in_complex("linalg.lu_factor", a) for a in (TALL, WIDE)],
    *in_both_fields("linalg.lu_solve", DOMINANT, fixed([[2, 3, 3]], torch.int32), RIGHT_SIDES),
    in_complex("linalg.lu_solve", DOMINANT, fixed([[2, 3, 3]], torch.int32), T(1, 2, 3), left=False),
    *in_both_fields("linalg.solve", SQUARE, RIGHT_SIDES),
    in_float64("linalg.solve", SQUARE, T(1, 3)),
    in_complex("linalg.solve_ex", SQUARE, T(1, 2, 3), left=False),
    case("linalg.inv", SQUARE, dtypes=["complex64", "complex128"]),
    in_float64("linalg.inv_ex", SQUARE),
    in_float64("inverse", Shuffled(2, 2, 2)),
    *in_both_fields("linalg.det", SQUARE),
    *in_both_fields("linalg.slogdet", Shuffled(1, 2, 2)),
    *[in_float64(op, SQUARE) for op in ("det", "slogdet")],
    *in_both_fields("logdet", DOMINANT),
    *in_both_fields("linalg.qr", TALL),
    in_complex("linalg.qr", WIDE, mode="complete"),
    *in_both_fields("linalg.svd", TALL, full_matrices=False),
    in_complex("linalg.svd", WIDE),
    *in_both_fields("linalg.svdvals", WIDE),
    *in_both_fields("linalg.eigh", HERMITIAN),
    in_complex("linalg.eigvalsh", DOMINANT, UPLO="U"),
    *in_both_fields("linalg.eig", DOMINANT),
    in_float64("linalg.eig", T(data=[[[1, -2, 0.5], [3, 1, 0.25], [0.5, 1, 4]]])),
    in_complex("linalg.eigvals", DOMINANT),
    *in_both_fields("linalg.pinv", TALL),
    in_complex("linalg.pinv", HERMITIAN, hermitian=True),
    in_float64("pinverse", WIDE),
    in_float64("linalg.pinv", T(data=[[[1, 2, -1], [2, 4, -2]]]), rtol=1e-9),
    *in_both_fields("linalg.lstsq", TALL, T(1, 3, 2)),
    in_complex("linalg.lstsq", TALL, T(1, 3), driver="gels"),
    *in_both_fields("linalg.matrix_rank", DOMINANT, atol=3),
    *[in_complex("linalg.matrix_norm", TALL, p) for p in ("fro", "nuc", -2, 1, -inf)],
    *in_both_fields("linalg.norm", TALL, 2, [2, 1], keepdim=True),
    in_float64("linalg.norm", T(2, 3), 3, 1),
    in_float64("norm", TALL, "nuc", [1, 2]),
    in_complex("linalg.cond", SQUARE),
    in_complex("linalg.cond", SQUARE, 1, order=0),  # PyTorch's own gradient fails.
    *in_both_fields("linalg.matrix_exp", T(1, 2, 2, low=-1, high=1)),
    in_float64("matrix_exp", SQUARE),
    *in_both_fields("linalg.matrix_power", SQUARE, -3),
    *[in_float64("matrix_power", T(1, 2, 2), n) for n in (0, 5)],
    *in_both_fields("linalg.multi_dot", [T(2), T(2, 3), T(3, 1), T(1, 2)]),
    *in_both_fields("linalg.vecdot", T(2, 3), T(3)),
    *in_both_fields("linalg.vander", T(2, 2), N=3),
    in_float64("linalg.cross", T(3, 3), T(1, 3)),
    in_float64("linalg.diagonal", T(2, 2, 3), offset=1),
    in_float64("linalg.matmul", T(2, 3), T(3)),
]
