from samples import T, case, each, fixed

STATISTICS = T(3, grad=False), T(3, low=0.5, grad=False)
CLASS_WEIGHT = T(4, low=0.5, grad=False)

CASES = [
    case("F.batch_norm", T(2, 3, 2), *STATISTICS, T(3), T(3)),
    case("F.batch_norm", T(2, 3, 2), *STATISTICS, T(3), T(3), training=True),
    case("F.batch_norm", T(4, 3), None, None, training=True, eps=0.1),
    *[case("F.mse_loss", T(2, 3), T(2, 3), reduction=how) for how in ("mean", "sum", "none")],
    *each("F.nll_loss F.cross_entropy", T(3, 4), fixed([1, 3, 0])),
    *each("F.nll_loss F.cross_entropy", T(3, 4), fixed([1, 2, 0]), CLASS_WEIGHT, ignore_index=2),
    *each("F.nll_loss F.cross_entropy", T(2, 4, 2), fixed([[1, -100], [0, 3]]), reduction="none"),
    case("F.cross_entropy", T(4), fixed(2)),
    case("F.cross_entropy", T(3, 4), fixed([1, -100, 0]), CLASS_WEIGHT, label_smoothing=0.25),
    case("F.cross_entropy", T(2, 4), T(2, 4, low=0, high=1), CLASS_WEIGHT, label_smoothing=0.25, reduction="sum"),
]
