import torch.nn.functional as F

from samples import FLOATS, T, case, each, inf, nan

RAMP = T(data=[[[[0, 1, 2], [3, 4, 5], [6, 7, 8]]]])

CASES = [
    case("F.conv1d", T(2, 2, 5), T(3, 2, 2), T(3), stride=2, padding=1),
    case("F.conv1d", T(2, 6), T(1, 2, 4), padding="same"),
    case("F.conv2d", T(1, 4, 3, 3), T(2, 4, 2, 2), T(2), padding=[1, 0]),
    case("F.conv2d", T(1, 4, 4, 3), T(4, 2, 2, 1), stride=[2, 1], dilation=[2, 1], groups=2),
    case("F.conv2d", T(2, 2, 3, 3), T(2, 1, 3, 3), padding=1, groups=2),
    case("F.conv2d", T(1, 1, 3, 3), T(1, 1, 2, 1), stride=[4, 2]),
    case("F.conv2d", T(0, 1, 3, 3), T(2, 1, 2, 2), T(2)),
    case(
        "F.conv2d",
        T(1, 1, 3, 3),
        T(1, 1, 2, 2),
        padding=[[0, 1], [2, 0]],
        reference=lambda x, w, padding: F.conv2d(F.pad(x, (2, 0, 0, 1)), w),
    ),
    case("F.conv3d", T(1, 2, 2, 3, 2), T(2, 2, 2, 2, 1), T(2), padding=[0, 0, 1]),
    case("F.conv_transpose1d", T(2, 2, 3), T(2, 2, 3), T(2), stride=2, padding=1, output_padding=1),
    case("F.conv_transpose2d", T(1, 2, 2, 2), T(2, 1, 2, 3), stride=[3, 2], dilation=2, groups=2),
    case("F.conv_transpose3d", T(1, 1, 2, 1, 2), T(1, 2, 2, 2, 1), stride=2),
    *each("F.max_pool1d F.avg_pool1d", T(2, 7), 3, 2, 1),
    *each("F.max_pool2d F.avg_pool2d", T(1, 2, 4, 5), [2, 3]),
    *each("F.max_pool2d F.avg_pool2d", RAMP, 2, ceil_mode=True),
    *each("F.max_pool3d F.avg_pool3d", T(1, 3, 2, 3), 2, 1),
    case("F.max_pool2d", T(2, 4, 4, low=0, high=1), 3, 2, 1, return_indices=True, dtypes=FLOATS + ["int32", "uint8"]),
    case("F.max_pool2d", T(1, 5, 5), 2, 1, dilation=2),
    case("F.max_pool2d", T(data=[[[1, nan, -inf, -inf], [5, 2, -inf, -inf]]], grad=False), 2, return_indices=True),
    case("F.avg_pool2d", T(1, 4, 4), 3, 2, 1, ceil_mode=True, count_include_pad=False),
    case("F.avg_pool2d", T(1, 4, 4), 3, 2, 1, ceil_mode=True),
    case("F.avg_pool2d", T(1, 2, 4), 2, divisor_override=3),
    case("F.avg_pool2d", T(2, 4, 5, low=-90, high=90), 3, 2, 1, count_include_pad=False, dtypes=["int64"]),
    case("F.avg_pool3d", T(1, 3, 4, 2, low=-90, high=90), 2, ceil_mode=True, divisor_override=-3, dtypes=["int64"]),
    case("F.adaptive_avg_pool1d", T(2, 5), 3),
    case("F.adaptive_avg_pool2d", T(1, 2, 3, 4), 1),
    case("F.adaptive_avg_pool2d", T(1, 3, 2), [None, 3]),
    case("F.adaptive_avg_pool3d", T(1, 3, 2, 3), 2),
    case("F.adaptive_max_pool2d", T(1, 5, 3), 2, return_indices=True),
    case(
        "F.conv2d",
        T(1, 2, 3, 3),
        T(2, 2, 2, 2),
        T(2),
        activation="silu",
        reference=lambda *args, activation: F.silu(F.conv2d(*args)),
    ),
    case(
        "F.conv1d",
        T(1, 2, 4, grad=False),
        T(2, 2, 2, grad=False),
        activation="relu6",
        reference=lambda *args, activation: F.relu6(F.conv1d(*args)),
    ),
    case("F.pad", T(1, 2), [1, 0], value=-inf),
    case("F.pad", T(0, 2), [0, 0, 0, 2], value=7, dtypes=["float32", "int8"]),
    *[case("F.pad", T(1, 3, 4), [2, -1, 1, 2], mode) for mode in ("constant", "reflect", "replicate", "circular")],
    case("F.interpolate", T(data=[[[0, 4]]]), scale_factor=2, mode="linear"),
    *[
        case("F.interpolate", T(1, 1, 3, 4), [4, 3], mode=mode)
        for mode in ("nearest", "nearest-exact", "bilinear", "bicubic", "area")
    ],
    *[
        case("F.interpolate", T(1, 1, 2, 3), scale_factor=1.5, mode=mode, align_corners=True)
        for mode in ("bilinear", "bicubic")
    ],
    *[
        case("F.interpolate", T(1, 1, 5, 4), 2, mode=mode, antialias=True, dtypes=["float32", "float64"])
        for mode in ("bilinear", "bicubic")
    ],
    # Where a size stays the same or doubles, some of PyTorch's kernels ignore the scale factor.
    *[
        case(
            "F.interpolate", T(1, 1, *shape, distinct=True), scale_factor=factor, mode=mode, dtypes=["float32"], order=0
        )
        for factor in (1.1, 2.1)
        for shape, modes in (
            ([5], ["nearest", "nearest-exact", "linear"]),
            ([1, 5], ["nearest", "nearest-exact", "bilinear", "bicubic"]),
            ([1, 2, 5], ["nearest", "trilinear"]),
        )
        for mode in modes
    ],
    *[
        case(
            "F.interpolate",
            T(1, 1, 2, 5),
            scale_factor=[2, 1.1],
            mode=mode,
            antialias=True,
            dtypes=["float32"],
            order=0,
        )
        for mode in ("bilinear", "bicubic")
    ],
    *[case("F.interpolate", T(1, 1, 1, 5), scale_factor=[rows, 1.1], dtypes=["uint8"]) for rows in (123, 124)],
    case("F.interpolate", T(1, 1, 2, 2, 2), [3, 1, 2], mode="trilinear"),
    case(
        "F.interpolate",
        T(3, 2),
        5,
        mode="linear",
        dims=0,
        reference=lambda x, size, mode, dims: F.interpolate(x.T[None], size, mode=mode)[0].T,
    ),
    *[
        case("F.grid_sample", T(1, 2, 3, 3), T(1, 2, 2, 2, low=-1.5, high=1.5), mode, outside, outside == "border")
        for mode in ("bilinear", "nearest", "bicubic")
        for outside in ("zeros", "border", "reflection")
    ],
    case("F.grid_sample", T(1, 1, 2, 2, 3), T(1, 1, 2, 1, 3, low=-1, high=1), align_corners=False),
    case("F.pixel_shuffle", T(1, 4, 1, 2), 2),
    case("F.pixel_unshuffle", T(1, 2, 4), 2),
    case("F.unfold", T(1, 2, 3, 3), 2, [1, 2], [0, 1], 2),
]
