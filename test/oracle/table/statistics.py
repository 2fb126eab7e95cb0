"""Norms, order statistics, running extremes, histograms and integrals."""

from samples import T, V, case, each, fixed, inf, nan

ONE = ["float32"]
WIDE = ["float32", "float64"]
SOME = ["float32", "float16", "float64", "int64"]
DISTINCT = T(3, 5, distinct=True)
WITH_NAN = T(data=[[3, nan, 1, 2], [nan, nan, nan, nan], [4, 6, 5, 7]], grad=False)

CASES = [
    case("aminmax", T(2, 3, grad=False), dim=1, keepdim=True, dtypes=SOME),
    *[case("norm", T(2, 3, low=0.25), p, 1) for p in (1, 3, inf)],
    case("norm", T(2, 3)),
    case("dist", T(2, 3), T(3, low=3.5, high=5), 3),
    *each("renorm .renorm_", T(data=[[3, 4], [0.25, 0.5]]), 2, 0, 1),
    *each("nansum nanmean", V(1, nan, 2.5)),
    *each("nansum nanmean", WITH_NAN, 1, dtypes=WIDE),
    case("nanmedian", WITH_NAN, 0, dtypes=WIDE),
    case("nanmedian", V(2, nan, 1, 2, 5), order=1),
    case("nanmedian", DISTINCT, 1, dtypes=SOME),
    *each("std_mean var_mean", T(3, 4, distinct=True), 1, keepdim=True),
    *[
        case("quantile", DISTINCT, 0.375, 1, interpolation=how, dtypes=WIDE)
        for how in ("linear", "lower", "higher", "midpoint", "nearest")
    ],
    case("quantile", T(2, 3, distinct=True), V(0.25, 0.875), keepdim=True, dtypes=WIDE),
    *each("quantile nanquantile", WITH_NAN, 0.25, -1, dtypes=WIDE),
    case("kthvalue", DISTINCT, 2, dtypes=SOME),
    case("mode", T(data=[[2, 1, 2, 1, 3], [5, 4, 4, 4, 5]]), dtypes=SOME),
    case("msort", T(3, 2, distinct=True), dtypes=SOME),
    *each("cummax cummin", T(2, 11), 1, dtypes=SOME, order=1),
    *each("cummax cummin", WITH_NAN, 1, dtypes=ONE),
    case("logcumsumexp", T(7, 2), 0, dtypes=WIDE),
    case("logcumsumexp", V(-1000, 1000, 999, -inf), 0, dtypes=["float64"], order=1),
    case("logcumsumexp", V(-inf, -inf, 1, inf, grad=False), 0),
    case("histc", V(1, 2, 1, 4, 9, nan, grad=False), 3, 1, 4, dtypes=WIDE),
    case("histc", T(9, grad=False), 4, dtypes=WIDE),
    case("histogram", T(9, grad=False), 4, density=True, dtypes=WIDE),
    case("histogram", V(2, 2, grad=False), 2, dtypes=ONE),
    case("histogram", T(9, grad=False), 2, range=(-1, 1), dtypes=ONE),
    case("histogram", V(0, 1, 3, 4, 5, grad=False), V(0, 1, 4, grad=False), weight=T(5, grad=False), dtypes=ONE),
    *[
        case("bucketize", T(2, 3, grad=False), V(-1, 0, 2, grad=False), right=right, dtypes=SOME)
        for right in (False, True)
    ],
    case("isin", T(2, 3, grad=False), V(2, -1, 0, grad=False), invert=True, dtypes=SOME),
    case("isin", V(1, nan, inf, 7, grad=False), V(nan, nan, nan, 7, 1, grad=False), dtypes=ONE),
    case("diff", T(2, 4), 2, dtypes=SOME + ["bool"]),
    case("diff", T(2, 2), dim=0, prepend=T(1, 2), append=T(2, 2)),
    *each("trapezoid cumulative_trapezoid", T(2, 4), T(4), dtypes=WIDE),
    *each("trapezoid cumulative_trapezoid", T(3, 2), dx=0.5, dim=0, dtypes=SOME),
    *each("cov corrcoef", T(2, 4, distinct=True), dtypes=WIDE, order=1),
    case("cov", T(2, 3), fweights=fixed([1, 3, 2]), aweights=V(0.5, 1, 2, grad=False), dtypes=WIDE),
]
