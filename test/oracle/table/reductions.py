import torch
from samples import ALL, NUMBERS, T, V, case, each, inf, nan

CASES = [
    *each("sum amax amin", T(3, 5), dtypes=ALL),
    *each("argmax argmin", T(3, 5), dtypes=NUMBERS),
    *each("sum mean amax amin argmax argmin", T(2, 3, 2), 1, keepdim=True),
    *each("sum mean amax amin", T(2, 3, 2), [0, -1]),
    *each("sum mean amax argmax softmax", T(), 0),
    *each("sum mean", T(0, 2), 0),
    *each("amax amin argmax argmin sum", V(3, nan, 1, nan, grad=False)),
    *each("amax argmax", V(1, 2, 2, 0)),
    case("sum", V(16777216, 1, 1, 1), dtypes=["int32"]),
    case("sum", T(5), dtype=torch.int16, dtypes=["int32", "uint8"]),
    case("mean", T(5), dtype=torch.float32, dtypes=["int32"]),
    *each("softmax log_softmax", T(2, 5), -1),
    *each("softmax log_softmax", T(3, 2), 0),
    case("softmax", V(0.5, -1e9, -inf), 0, dtypes=["float32", "float64"]),
]
