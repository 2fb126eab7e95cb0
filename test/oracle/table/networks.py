import torch.nn.functional as F

from samples import T, V, case, each, fixed

STATISTICS = T(3, grad=False), T(3, low=0.5, grad=False)
CLASS_WEIGHT = T(4, low=0.5, grad=False)
ACTIVATIONS = " ".join(
    f"F.{name}"
    for name in [
        "celu",
        "elu",
        "selu",
        "gelu",
        "hardsigmoid",
        "hardswish",
        "hardtanh",
        "leaky_relu",
        "logsigmoid",
        "mish",
        "relu6",
        "silu",
        "softplus",
        "softsign",
    ]
)

CASES = [
    case("F.batch_norm", T(2, 3, 2), *STATISTICS, T(3), T(3)),
    case("F.batch_norm", T(2, 3, 2), *STATISTICS, T(3), T(3), training=True),
    case("F.batch_norm", T(4, 3), None, None, training=True, eps=0.1),
    *[case("F.mse_loss", T(2, 3), T(2, 3), reduction=how) for how in ("mean", "sum", "none")],
    *each("F.nll_loss F.cross_entropy", T(3, 4), fixed([1, 3, 0])),
    *each("F.nll_loss F.cross_entropy", T(3, 4), fixed([1, 2, 0]), CLASS_WEIGHT, ignore_index=2),
    *each("F.nll_loss F.cross_entropy", T(2, 4, 2), fixed([[1, -100], [0, 3]]), reduction="none"),
    case("F.cross_entropy", T(4), fixed(2)),
    case("F.cross_entropy", T(2, 4), fixed([1, 2]), None, False, 2),
    case("F.cross_entropy", T(3, 4), fixed([1, -100, 0]), CLASS_WEIGHT, label_smoothing=0.25),
    case("F.cross_entropy", T(2, 4), T(2, 4, low=0, high=1), CLASS_WEIGHT, label_smoothing=0.25, reduction="sum"),
    *each(ACTIVATIONS.replace("F.hardsigmoid", ""), V(-4, -2.5, -1, -0.125, 0.5, 1, 2.5, 6, 7)),
    # PyTorch's slope here is the float32 nearest to 1/6, in any dtype.
    case("F.hardsigmoid", V(-4, -3, -1, 0, 3, 4), dtypes=["float32", "float16"]),
    *each(ACTIVATIONS, V(0), order=1, dtypes=["float32"]),
    *each(ACTIVATIONS, V(-1000, -90, 20, 90, 1000), dtypes=["float32"]),
    case("F.gelu", V(-2, 0, 0.5, 20), approximate="tanh"),
    *each("F.elu F.celu F.leaky_relu", T(5), 0.5, True),
    case("F.softplus", T(5), 2, 3),
    case(
        "F.hardsigmoid", T(5), alpha=0.3, beta=0.25, reference=lambda x, alpha, beta: F.hardtanh(x * alpha + beta, 0, 1)
    ),
    case("F.glu", T(2, 4)),
    case("F.prelu", T(data=[[[-1, 2], [-3, 4]]]), V(0.5, -1)),
    case("F.instance_norm", T(2, 3, 4), weight=T(3), bias=T(3)),
    case("F.group_norm", T(2, 4, 2), 2, T(4), T(4)),
    case("F.layer_norm", T(2, 2, 3), [2, 3], T(2, 3), T(2, 3)),
    case("F.rms_norm", T(2, 3), [3], T(3), 0.01),
    case("F.normalize", T(2, 3), 1),
    case("F.cosine_similarity", T(2, 3), T(1, 3)),
    case("batch_norm_inference", T(2, 3, 2), *STATISTICS, T(3), T(3), reference=F.batch_norm),
    case(
        "batch_norm_inference",
        T(2, 3),
        T(2),
        inv_variance=T(2),
        reduce_dims=[1],
        activation="tanh",
        reference=lambda x, mean, inv_variance, **_: ((x - mean[:, None]) * inv_variance[:, None]).tanh(),
    ),
    case("F.scaled_dot_product_attention", T(2, 3, 2), T(2, 3, 2), T(2, 3, 1), is_causal=True),
    case(
        "F.scaled_dot_product_attention",
        T(2, 2),
        T(3, 2),
        T(3, 2),
        fixed([[True, False, True], [False] * 3]),
        scale=0.5,
    ),
    case("F.scaled_dot_product_attention", T(1, 2, 2, 2), T(1, 1, 2, 2), T(1, 1, 2, 2), enable_gqa=True),
    case("F.embedding", fixed([[2, 0], [2, 1]]), T(3, 2), padding_idx=1),
    case("F.one_hot", fixed([2, 0]), 4, dtypes=["int64"]),
    case("F.dropout", T(3), training=False),
    *each("F.l1_loss F.smooth_l1_loss F.huber_loss", T(2, 3), T(2, 3), reduction="none"),
    case("F.kl_div", T(2, 3), T(2, 3, low=0.125, high=1), reduction="batchmean"),
    case("F.binary_cross_entropy", T(4, low=0.125, high=0.875), T(4, low=0, high=1), T(4, grad=False)),
    case("F.binary_cross_entropy", V(0, 1, grad=False), V(1, 1, grad=False), reduction="none"),
    case("F.binary_cross_entropy_with_logits", T(2, 3), T(2, 3, low=0, high=1), pos_weight=T(3, low=1, grad=False)),
]
