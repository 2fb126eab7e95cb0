import torch

from samples import ALL, T, case, each

ONCE = ["float32"]

CASES = [
    *each("zeros ones", 2, 3, dtypes=ONCE),
    *each("zeros ones", [0, 2], dtype=torch.int16, dtypes=ONCE),
    *each("zeros_like ones_like", T(2, 3), dtypes=ALL[:8]),
    case("full", [2], 1.5, dtypes=ONCE),
    case("full", [], True, dtypes=ONCE),
    case("full", [3], -7, dtype=torch.int8, dtypes=ONCE),
    case("full_like", T(2), 3, dtype=torch.uint8),
    *[case("arange", *bounds, dtypes=ONCE) for bounds in ([5], [2, 9, 3], [5, 0, -2], [0, 1, 0.3], [3, 3])],
    case("arange", 4, dtype=torch.float16, dtypes=ONCE),
    *[case("linspace", -1, 2, steps, dtypes=ONCE) for steps in (0, 1, 7)],
    case("eye", 3, dtypes=ONCE),
    case("eye", 2, 3, dtype=torch.bool, dtypes=ONCE),
]
