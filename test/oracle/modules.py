"""Every module, as PyTorch runs it: its state, its outputs in both modes, its gradients and its starting values."""

import torch
from torch import nn

from encoding import camel_case, dtype_name, encode_argument, encode_gradients, encode_values, gradients_of, outputs_of

DIGITS = 7


class M:
    """A module's name and arguments."""

    def __init__(self, name, *args, **kwargs):
        self.name, self.args, self.kwargs = name, args, kwargs

    def build(self):
        make = lambda value: value.build() if isinstance(value, M) else value
        return getattr(nn, self.name)(*map(make, self.args), **{key: make(v) for key, v in self.kwargs.items()})

    def describe(self):
        return {"module": self.name} | describe_call(self.args, self.kwargs)


def describe_tensor(tensor):
    return encode_values(tensor, DIGITS) | {"dtype": dtype_name(tensor.dtype).replace("float64", "float32")}


def describe_call(args, kwargs):
    def describe(value):
        return value.describe() if isinstance(value, M) else encode_argument(value, describe_tensor)

    return {"args": [describe(v) for v in args], "named": {camel_case(key): describe(v) for key, v in kwargs.items()}}


def x(*shape, low=-2.0, high=2.0):
    """Values of few digits, to keep the fixture small."""
    return (torch.rand(shape, dtype=torch.float64) * (high - low) + low).round(decimals=2)


def run(module, *args, **kwargs):
    return module, args, kwargs


def spatial_cases():
    for n, size in [(1, (5,)), (2, (4, 3)), (3, (2, 3, 2))]:
        images = x(2, 2, *size)
        yield run(M(f"Conv{n}d", 2, 2, 2, padding=1, stride=2, groups=2), images)
        yield run(M(f"Conv{n}d", 2, 1, 2, padding="same", padding_mode="circular", bias=False), images)
        yield run(M(f"ConvTranspose{n}d", 2, 1, 2, 2, 1, 1), images)
        yield run(M(f"MaxPool{n}d", 2, 2, 0, 1, True, True), images)
        yield run(M(f"AvgPool{n}d", 2, 1, 1, count_include_pad=False), images)
        yield run(M(f"AdaptiveMaxPool{n}d", 2), images)
        yield run(M(f"AdaptiveAvgPool{n}d", 2), images)
        yield run(M(f"BatchNorm{n}d", 2, momentum=0.3), images)
        yield run(M(f"InstanceNorm{n}d", 2, affine=True, track_running_stats=True), images)
        yield run(M(f"InstanceNorm{n}d", 2), images[0])
    for mode in ["reflect", "replicate"]:
        yield run(M("Conv2d", 1, 1, (3, 2), padding=(2, 1), dilation=(1, 2), padding_mode=mode), x(1, 3, 4))
    yield run(M("ConvTranspose2d", 2, 4, 2, stride=3, groups=2), x(1, 2, 2, 1), output_size=[6, 4])
    yield run(M("BatchNorm1d", 3, momentum=None), x(4, 3))
    yield run(M("BatchNorm1d", 3, affine=False, track_running_stats=False), x(4, 3))
    yield run(M("Upsample", scale_factor=2), x(1, 1, 2, 2))
    yield run(M("Upsample", (3, 4), mode="bilinear", align_corners=True), x(1, 1, 2, 2))


def simple_cases():
    plain = "Identity ReLU ReLU6 SELU SiLU Mish Softsign Sigmoid LogSigmoid Tanh Hardswish Hardsigmoid GLU GELU Flatten"
    with_options = [
        *[M("LeakyReLU", 0.2), M("ELU", 0.5), M("CELU", alpha=2), M("GELU", "tanh"), M("Softplus", 2, 3)],
        *[M("Hardtanh", -0.5, 1.5), M("Softmax", 1), M("LogSoftmax", dim=-1), M("PReLU"), M("PReLU", 3)],
        *[M("Flatten", 0, 1), M("Unflatten", 2, (1, 2)), M("Dropout", 0), M("Linear", 2, 3), M("Linear", 2, 1, False)],
        *[M("LayerNorm", (3, 2)), M("LayerNorm", 2, 0.1, bias=False), M("LayerNorm", 2, 0.1, False)],
        *[M("RMSNorm", 2, 0.01), M("GroupNorm", 1, 3), M("Sequential", M("Linear", 2, 2), M("Tanh"))],
    ]
    for module in [*map(M, plain.split()), *with_options]:
        yield run(module, x(2, 3, 2, low=-4, high=7))
    yield run(M("Embedding", 4, 2, padding_idx=-1), torch.tensor([[0, 3], [2, 2]]))


def loss_cases():
    scores, classes, chances = x(3, 4), torch.tensor([3, 0, 1]), x(3, 4, low=0.1, high=0.9)
    weight = x(4, low=0.5)
    for module in [M("MSELoss"), M("L1Loss", reduction="sum"), M("SmoothL1Loss", beta=0.5), M("HuberLoss", "none", 2)]:
        yield run(module, scores, x(3, 4))
    yield run(M("NLLLoss", weight, ignore_index=0), scores, classes)
    yield run(M("CrossEntropyLoss", label_smoothing=0.1), scores, classes)
    yield run(M("KLDivLoss", reduction="batchmean"), scores, chances)
    yield run(M("BCELoss", weight), x(3, 4, low=0.1, high=0.9), chances)
    yield run(M("BCEWithLogitsLoss", weight, pos_weight=x(4, low=0.5)), scores, chances)


def padding_cases():
    for n, size in [(1, (3,)), (2, (2, 3)), (3, (2, 2, 2))]:
        yield run(M(f"ConstantPad{n}d", [1, 0] * n, 1.5), x(1, *size))
        for kind in ["Zero", "Reflection", "Replication", "Circular"]:
            yield run(M(f"{kind}Pad{n}d", 1 if n < 3 else [0, 1, 1, 0, 0, 0]), x(1, *size))


def layer_cases():
    for module in [
        *[M("Hardshrink"), M("Softshrink", 1), M("Tanhshrink"), M("Threshold", 0.5, 3), M("Softmin", 1)],
        *[M("Dropout1d", 0), M("AlphaDropout", 0), M("ChannelShuffle", 2), M("LocalResponseNorm", 2, 0.5)],
        *[M("LPPool1d", 2, 2), M("LPPool2d", 2, 2, 1), M("Unfold", 2, padding=1, stride=2), M("Fold", (2, 3), 2)],
    ]:
        yield run(module, x(2, 4, 2))
    for module in [
        M("PixelShuffle", 2),
        M("PixelUnshuffle", 2),
        M("Dropout2d", 0),
        M("Dropout3d", 0),
        M("LPPool3d", 2, 2),
    ]:
        yield run(module, x(1, 4, 2, 2))
    for n in (1, 2, 3):
        shape = [1] * (n + 1) + [2]
        yield run(M(f"MaxUnpool{n}d", 2), x(*shape), torch.tensor([1, 2]).view(shape))
    yield run(M("MaxUnpool1d", 2), x(1, 1, 2), torch.tensor([[[1, 4]]]), output_size=[1, 1, 5])
    for module in [M("Bilinear", 3, 3, 2), M("CosineSimilarity", 0), M("PairwiseDistance", 1, keepdim=True)]:
        yield run(module, x(2, 3), x(2, 3))
    indices = torch.tensor([0, 3, 2, 2])
    yield run(M("EmbeddingBag", 4, 2, padding_idx=-1), indices.view(2, 2))
    yield run(M("EmbeddingBag", 4, 2, mode="sum"), indices, torch.tensor([0, 1]), per_sample_weights=x(4))


def more_loss_cases():
    scores, signs = x(3, 2), torch.tensor([1.0, -1, -1], dtype=torch.float64)
    yield run(M("GaussianNLLLoss", full=True), scores, x(3, 2), x(3, 2, low=0.5))
    yield run(M("PoissonNLLLoss", full=True), scores, x(3, 2, low=0, high=4))
    yield run(M("SoftMarginLoss"), x(3), signs)
    yield run(M("MultiLabelSoftMarginLoss", x(2, low=0.5)), scores, x(3, 2, low=0, high=1))
    yield run(M("HingeEmbeddingLoss", 2), x(3), signs)
    yield run(M("CosineEmbeddingLoss", -0.5), scores, x(3, 2), signs)
    yield run(M("MarginRankingLoss", 1, reduction="sum"), x(3), x(3), signs)
    yield run(M("TripletMarginLoss", 2, 1), scores, x(3, 2), x(3, 2))
    yield run(M("CTCLoss", 1), x(4, 2, 3, high=0), torch.tensor([[0, 2], [2, 2]]), [4, 3], [2, 1])


def sequence_cases():
    yield run(M("LSTM", 2, 3), x(3, 2, 2))
    yield run(
        M("LSTM", 2, 2, 2, batch_first=True, bidirectional=True, proj_size=1), x(2, 3, 2), (x(4, 2, 1), x(4, 2, 2))
    )
    yield run(M("LSTM", 2, 2, bias=False), x(3, 2), hx=(x(1, 2), x(1, 2)))
    yield run(M("GRU", 2, 2, 2, bidirectional=True), x(3, 2, 2), x(4, 2, 2))
    yield run(M("GRU", 2, 3, bias=False, batch_first=True), x(3, 2))
    yield run(M("RNN", 2, 2, 2, bidirectional=True), x(3, 2, 2), x(4, 2, 2))
    yield run(M("RNN", 2, 3, 1, "relu", False, True), x(3, 2))
    yield run(M("RNNCell", 2, 3), x(2, 2), x(2, 3))
    yield run(M("RNNCell", 2, 3, False, "relu"), x(2))
    yield run(M("LSTMCell", 2, 3), x(2, 2), (x(2, 3), x(2, 3)))
    yield run(M("LSTMCell", 2, 2, bias=False), x(2))
    yield run(M("GRUCell", 2, 3), x(2, 2))
    yield run(M("GRUCell", 2, 2, bias=False), x(2), x(2))

    target, source = x(3, 2, 4), x(2, 2, 4)
    causal, padding = torch.ones(3, 3).triu(1).bool(), torch.tensor([[False, False, True], [False, False, False]])
    attention = M("MultiheadAttention", 4, 2)
    yield run(attention, target, target, target, padding, attn_mask=causal)
    yield run(attention, target, source, x(2, 2, 4), attn_mask=x(4, 3, 2), average_attn_weights=False)
    yield run(attention, x(3, 4), x(3, 4), x(3, 4), padding[0], need_weights=False)
    unusual = M("MultiheadAttention", 4, 2, 0, False, True, True, kdim=3, vdim=1, batch_first=True)
    yield run(unusual, x(2, 2, 4), x(2, 3, 3), x(2, 3, 1), key_padding_mask=padding)
    yield run(unusual, x(2, 4), x(3, 3), x(3, 1), average_attn_weights=False)

    encoding = M("TransformerEncoderLayer", 4, 2, 3, 0, "gelu", batch_first=True, norm_first=True)
    decoding = M("TransformerDecoderLayer", 4, 1, 3, 0, M("PReLU"), bias=False)
    yield run(encoding, x(2, 3, 4), causal, is_causal=True)
    yield run(M("TransformerEncoder", encoding, 2, M("LayerNorm", 4)), x(2, 3, 4), src_key_padding_mask=padding)
    yield run(decoding, target, source, causal, x(3, 2))
    yield run(
        M("TransformerDecoder", M("TransformerDecoderLayer", 4, 1, 3, 0), 2),
        source,
        target,
        memory_key_padding_mask=padding,
    )
    yield run(M("Transformer", 4, 2, 1, 1, 3, 0), source, target, tgt_mask=causal, tgt_key_padding_mask=padding)


def describe_state(module):
    return {key: describe_tensor(value) for key, value in module.state_dict().items()}


def record(description, args, kwargs):
    module = description.build().double()
    for key, value in module.state_dict().items():
        if key.endswith("num_batches_tracked"):
            value.fill_(2)
        elif not description.name.endswith("Loss"):
            value.copy_(x(*value.shape, low=0.2 if key.endswith("running_var") else -1, high=1))
    result = description.describe() | {"call": describe_call(args, kwargs), "state": describe_state(module)}
    # Self-attention is given one tensor three times.
    result["repeatsInput"] = len(args) > 1 and args[0] is args[1]
    first = args[0].clone().requires_grad_(args[0].is_floating_point())
    args = [first if each is args[0] else each for each in args]

    outputs = outputs_of(module(*args, **kwargs))
    leaves = [each for each in [first, *module.parameters()] if each.requires_grad]
    return result | {
        "outputs": [encode_values(each, DIGITS) for each in outputs],
        "gradients": encode_gradients(gradients_of(outputs, leaves), leaves, DIGITS),
        "buffers": [encode_values(each, DIGITS) for each in module.buffers()],
        "evaluated": encode_values(outputs_of(module.eval()(*args, **kwargs))[0], DIGITS),
    }


def module_records():
    torch.manual_seed(0)
    groups = [simple_cases, spatial_cases, loss_cases, sequence_cases, padding_cases, layer_cases, more_loss_cases]
    return [record(*case) for cases in groups for case in cases()]


def spread(tensor):
    values = tensor.double().flatten()
    quantiles = values.quantile(torch.tensor([0.02, 0.25, 0.5, 0.75, 0.98], dtype=torch.float64))
    return {"count": len(values), "quantiles": [round(each, 6) for each in quantiles.tolist()]}


def starting_values():
    """Quantiles of the members of large modules, and of what each function of nn.init gives."""
    torch.manual_seed(0)
    for description in [
        *[M("Linear", 20, 900), M("Conv2d", 6, 900, (3, 2), groups=3), M("ConvTranspose1d", 6, 900, 3, groups=3)],
        *[M("Embedding", 90, 40), M("PReLU", 3), M("BatchNorm2d", 3), M("LayerNorm", 3), M("RMSNorm", 3)],
        *[M("GroupNorm", 1, 3), M("LSTM", 9, 200, proj_size=20), M("GRU", 9, 200)],
        *[M("MultiheadAttention", 600, 2, add_bias_kv=True, kdim=9), M("Transformer", 400, 2, 1, 1, 600)],
        *[M("Bilinear", 9, 2, 900), M("EmbeddingBag", 90, 40), M("GRUCell", 9, 900)],
    ]:
        state = description.build().state_dict()
        yield description.describe() | {"spreads": {key: spread(value) for key, value in state.items()}}
    for name, kwargs in [
        *[("uniform_", {"a": -1, "b": 3}), ("normal_", {"mean": 1, "std": 2}), ("constant_", {"val": 3})],
        *[("trunc_normal_", {}), ("trunc_normal_", {"std": 0.02}), ("trunc_normal_", {"mean": 1, "a": 2, "b": 5})],
        *[("xavier_uniform_", {"gain": 2}), ("xavier_normal_", {}), ("kaiming_uniform_", {"a": 2})],
        *[("kaiming_normal_", {"mode": "fan_out", "nonlinearity": "tanh"}), ("orthogonal_", {"gain": 3})],
    ]:
        filled = getattr(nn.init, name)(torch.empty(30, 50, 4), **kwargs)
        yield {"init": camel_case(name)} | describe_call([], kwargs) | {"spreads": {"tensor": spread(filled)}}
