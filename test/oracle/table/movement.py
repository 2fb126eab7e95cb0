import torch
import torch.nn.functional as F

from samples import ALL, FLOATS, NUMBERS, T, V, case, each, fixed

SOME = ["float32", "float16", "float64", "int64", "uint8", "bool"]


def at(*subscripts, shape=(2, 3, 4)):
    return case(".at", T(*shape), *subscripts, reference=lambda x, *key: x[key])


def assign(x, key, value):
    x[tuple(key)] = value
    return x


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
    case("broadcast_to", T(3, 1), [2, 3, 2]),
    case(".expand_as", T(3, 1), T(3, 2, grad=False)),
    *each("cat stack", [T(2, 3), T(2, 3)], -1, dtypes=SOME),
    case("cat", [T(1, 2), fixed([[1, 2]], torch.int8), T(0, 2)]),
    case("cat", [T(0), T(2, 2)]),
    case("cat", [T(0), T(0)]),
    case("roll", T(0, 0, 0), 2),
    *each("split chunk", T(5, 2), 2),
    case("split", T(2, 5), [1, 0, 4], 1),
    case("unbind", T(2, 3), 1),
    case("meshgrid", T(2), T(3), indexing="xy"),
    case("flip", T(2, 3, 2), [0, -1], dtypes=SOME),
    case("roll", T(2, 3), [1, -4], [0, 1]),
    case("roll", T(2, 3), 2),
    *each(".repeat tile", T(2, 1), [2, 1, 3]),
    case("repeat_interleave", T(2, 2), 2, 1),
    case("repeat_interleave", T(3), fixed([2, 0, 1]), output_size=3),
    *each("diag diagonal tril triu .triu_", T(3, 4), 1),
    *each("diagonal tril", T(2, 3, 2), -1, dtypes=SOME),
    case("diag", T(2), -1),
    case(".unfold", T(2, 6), 1, 3, 2),
    case(
        "dilate", T(2, 2), [2, 3], reference=lambda x, _: torch.kron(x, F.pad(x.new_ones(1, 1), (0, 2, 0, 1)))[:3, :4]
    ),
    case(".at", T(2, 5), ":", "3::-2", reference=lambda x, *_: x[:, [3, 1]]),
    at(fixed([1, -2]), slice(None), fixed([[0], [3]])),
    at(slice(None), fixed([2, 0]), fixed([1, 1])),
    at(0, slice(None), fixed([2, 0])),
    case(".set_at", T(3, 4), [slice(1, None), -1], T(2), reference=assign),
    case(".set_at", T(2, 3, 2), [slice(None), fixed([2, 0])], T(2, 1), reference=assign),
    case(".set_at", T(4), ["::-1"], T(4), reference=lambda x, _, value: x.copy_(value.flip(0))),
    *[case(".index_put_", T(3, 2), [fixed([2, 0])], T(2, 2), accumulate=adds) for adds in (False, True)],
    case("take_along_dim", T(2, 3), fixed([[2, 0]]), 1),
    case("slice_scatter", T(2, 5), T(2, 2), 1, 1, None, 2),
    *each("scatter .scatter_", T(3, 2), 0, fixed([[2, 0]]), T(1, 2), dtypes=SOME),
    case("scatter", T(3), 0, fixed([2, 0]), 5),
    *[
        case(
            "scatter_reduce",
            T(4),
            0,
            fixed([2, 0, 2, 2]),
            V(1, 0, 2, 2),
            how,
            include_self=kept,
            dtypes=FLOATS + ["int32"],
        )
        for how in ("sum", "prod", "mean", "amax", "amin")
        for kept in (True, False)
    ],
    case("index_add", T(2, 3), 1, fixed([2, 2]), T(2, 2), alpha=2, dtypes=NUMBERS),
    case("index_copy", T(3, 2), 0, fixed([2, 0]), T(2, 2)),
    case("index_fill", T(2, 3), -1, fixed([0, -1]), 7),
]
