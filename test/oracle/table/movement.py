import torch
from samples import ALL, NUMBERS, T, case, each, fixed

SOME = ["float32", "float16", "float64", "int64", "uint8", "bool"]


def at(*subscripts, shape=(2, 3, 4)):
    return case(".at", T(*shape), *subscripts, reference=lambda x, *key: x[key])


CASES = [
    *each("clone .contiguous detach t flatten", T(2, 3), dtypes=SOME),
    case("reshape", T(2, 3), [3, -1], dtypes=SOME),
    case(".reshape", T(0, 3), 3, 0, 2),
    case(".view", T(6), 2, 1, 3),
    case("flatten", T(2, 3, 2), 1),
    case("flatten", T()),
    case("unflatten", T(2, 6), -1, [2, -1]),
    case("squeeze", T(1, 3, 1)),
    case("squeeze", T(1, 3, 1), [0, 1]),
    case("unsqueeze", T(2, 3), -1),
    case("permute", T(2, 3, 2), [2, 0, -2]),
    case("transpose", T(2, 3, 2), 0, -1),
    case("movedim", T(2, 3, 1, 2), [0, 3], [2, 0]),
    case(".expand", T(3, 1), 2, -1, 2),
    case("narrow", T(3, 4), 1, -3, 2),
    case("select", T(3, 4), 0, -1),
    case(".contiguous", T(1, 2, 2, 2), memory_format=torch.channels_last),
    case(".copy_", T(2, 3), T(3), dtypes=ALL),
    case(".fill_", T(2, 2), 1, dtypes=ALL),
    case(".zero_", T(3)),
    at(1),
    at(slice(None), -1),
    at(..., slice(1, -1)),
    at(None, 0, slice(None, None, 2), None),
    at(slice(5, None), slice(-9, 2)),
    case("gather", T(3, 4), 1, fixed([[3], [0], [2]]), dtypes=SOME),
    case("gather", T(3, 4), 0, fixed([[2, 2, 0], [1, 2, 0]])),
    case("index_select", T(3, 5), 0, fixed([2, 0, 2]), dtypes=SOME),
    case("index_select", T(2, 3, 2), -2, fixed([1], torch.int32)),
    case("scatter_add", T(3, 4), 0, fixed([[2, 2, 0], [1, 2, 0]]), T(2, 3), dtypes=NUMBERS),
]
