"""The less common layers and losses of torch.nn.functional."""

from samples import T, V, case, each, fixed

ONE = ["float32"]
WIDE = ["float32", "float64"]
SIGNS = fixed([1, -1, -1])
BAGS = fixed([1, 3, 1, 0, 2])
LABELS = fixed([[1, 1, 2], [2, 0, 0]])

CASES = [
    *each("F.hardshrink F.softshrink", V(-2, -0.5, 0.25, 0.75)),
    case("F.tanhshrink", V(-2, 0.75, 3)),
    *[case("F.threshold", T(5), 0.5, 7, inplace) for inplace in (False, True)],
    case("F.softmin", T(2, 3), 1),
    case("F.affine_grid", T(2, 2, 3), [2, 1, 2, 4], False, dtypes=WIDE),
    case("F.affine_grid", T(1, 3, 4), [1, 1, 2, 1, 3], True, dtypes=WIDE),
    case("F.bilinear", T(2, 3), T(2, 2), T(4, 3, 2), T(4), dtypes=WIDE),
    case("F.channel_shuffle", T(1, 6, 2), 2, dtypes=["float32", "int64"]),
    case("F.fold", T(2, 4, 6), [3, 4], 2),
    case("F.fold", T(8, 4), [3, 3], 2, 2, 1, 2, dtypes=ONE),
    case("F.local_response_norm", T(2, 5, 2), 4, 0.5, 0.75, 2, dtypes=WIDE),
    case("F.lp_pool1d", T(2, 5, low=0.5), 3, 2, ceil_mode=True, dtypes=WIDE),
    case("F.lp_pool2d", T(1, 3, 4, low=0.5), 2, [2, 3], 1, dtypes=WIDE),
    case("F.lp_pool3d", T(1, 2, 2, 2, low=0.5), 2, 2, dtypes=WIDE),
    case("F.max_unpool1d", T(1, 2), fixed([[1, 4]]), 2, output_size=[5]),
    case("F.max_unpool2d", T(1, 1, 1, 2), fixed([[[[5, 2]]]]), 2),
    case("F.max_unpool3d", T(1, 1, 1, 1), fixed([[[[6]]]]), 2, dtypes=ONE),
    case("F.pairwise_distance", T(2, 3), T(3, low=3.5, high=5), 3, keepdim=True, dtypes=WIDE),
    case("F.pdist", T(4, 2, distinct=True), dtypes=WIDE),
    *[
        case("F.embedding_bag", BAGS, T(4, 2, distinct=True), fixed([0, 3, 3]), mode=mode, padding_idx=0, dtypes=WIDE)
        for mode in ("sum", "mean", "max")
    ],
    case("F.embedding_bag", fixed([[0, 1]]), T(data=[[1, 2], [1, 3]]), mode="max", dtypes=ONE),
    case(
        "F.embedding_bag",
        BAGS,
        T(4, 2),
        fixed([0, 2, 5]),
        mode="sum",
        per_sample_weights=T(5),
        include_last_offset=True,
    ),
    *[
        case("F.ctc_loss", T(5, 2, 3, high=0), LABELS, [5, 3], [3, 1], reduction=how, dtypes=WIDE, order=1)
        for how in ("mean", "none")
    ],
    case("F.ctc_loss", T(3, 2, 3, high=0), LABELS, [3, 3], [3, 0], zero_infinity=True, dtypes=WIDE, order=1),
    case("F.ctc_loss", T(3, 2, 3, high=0, grad=False), LABELS, [3, 3], [3, 0], reduction="none", dtypes=ONE),
    case("F.ctc_loss", T(4, 2, 3, high=0), fixed([0, 1, 1]), [4, 2], [2, 1], blank=2, dtypes=WIDE, order=1),
    case("F.cosine_embedding_loss", T(3, 2, low=0.5), T(3, 2), SIGNS, -0.25, reduction="none", dtypes=WIDE),
    case("F.hinge_embedding_loss", T(3), SIGNS, 2),
    case("F.margin_ranking_loss", T(3), T(3), SIGNS, 0.5),
    case("F.soft_margin_loss", T(3), V(1, -1, -1, grad=False)),
    case("F.multilabel_soft_margin_loss", T(2, 3), T(2, 3, low=0, high=1), T(3, low=0.5, grad=False)),
    case("F.triplet_margin_loss", T(3, 2), T(3, 2), T(3, 2), 2, swap=True, reduction="none", dtypes=WIDE),
    case("F.gaussian_nll_loss", T(2, 3), T(2, 3), V(0.25, 2), full=True, eps=0.5, dtypes=WIDE),
    case("F.gaussian_nll_loss", T(3), T(3), 1.5, dtypes=WIDE),
    case("F.poisson_nll_loss", T(3), V(0.5, 1, 3), full=True, dtypes=WIDE),
    case("F.poisson_nll_loss", T(3, low=0.5), T(3, low=0), False, reduction="sum", dtypes=WIDE),
]
