"""What stays the same in a decomposition whose signs, phases or order are free. test/support/invariants.js is its twin."""


def of_svd(result):
    u, s, vh = result
    u, vh = u[..., : s.size(-1)], vh[..., : s.size(-1), :]
    return u.abs(), s, vh.abs(), u @ vh


def order_of(values):
    """The small weight parts conjugate pairs."""
    return (values.real + values.imag / 1024).argsort(-1)


def of_eig(result):
    values, vectors = result
    order = order_of(values)
    return values.take_along_dim(order, -1), vectors.abs().take_along_dim(order.unsqueeze(-2), -1)


INVARIANTS = {
    "linalg.svd": of_svd,
    "linalg.eigh": lambda result: (result[0], result[1].abs()),
    "linalg.eig": of_eig,
    "linalg.eigvals": lambda values: values.take_along_dim(order_of(values), -1),
}


def invariants_of(op, result):
    return INVARIANTS[op](result) if op in INVARIANTS else result
