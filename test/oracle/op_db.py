"""op_db.py OUT: records PyTorch's own operator samples for our ops, in the format of the op table."""

import json
import sys

import torch
from torch.testing._internal.common_methods_invocations import op_db

from encoding import (
    camel_case,
    dtype_name,
    encode_argument,
    encode_gradients,
    encode_values,
    gradients_of,
    outputs_of,
    tensors_in,
)

DTYPES = [torch.float32, torch.float64, torch.int32, torch.int64, torch.uint8, torch.bool]
LARGEST_SAMPLE = 5000
RANDOM_OR_UNDEFINED = ("rand", "bernoulli", "multinomial", "empty", "dropout", "normal", "uniform")
OUR_NAMES = set(json.load(sys.stdin))


def our_name(op):
    name = camel_case(op.name.replace("nn.functional.", "F."))
    return next((each for each in (name, f".{name}") if each in OUR_NAMES), None)


def map_tensors(value, function):
    if isinstance(value, (list, tuple)):
        return [map_tensors(item, function) for item in value]
    if isinstance(value, dict):
        return {name: map_tensors(item, function) for name, item in value.items()}
    return function(value) if isinstance(value, torch.Tensor) else value


def record_of(op, sample, dtype):
    args, kwargs = map_tensors(
        [[sample.input, *sample.args], sample.kwargs], lambda t: t.detach().clone().requires_grad_(t.requires_grad)
    )
    kwargs.pop("device", None)
    leaves = [tensor for tensor in tensors_in([args, kwargs]) if tensor.requires_grad]

    def describe(tensor):
        return encode_values(tensor) | {"dtype": dtype_name(tensor.dtype), "leaf": tensor.requires_grad}

    record = {
        "op": our_name(op),
        "args": encode_argument(args, describe),
        "named": {camel_case(name): encode_argument(value, describe) for name, value in kwargs.items()},
    }
    # op_db's order for these is not the functions' own.
    if op.name in ("where", "nn.functional.embedding"):
        record["args"][:2] = record["args"][1::-1]
    if op.name == "einsum":
        record["args"].reverse()
    outputs = outputs_of(op(*args, **kwargs))
    record["dtypes"] = {dtype_name(dtype): [dtype_name(output.dtype) for output in outputs]}
    record["outputs"] = [encode_values(output) for output in outputs]
    if leaves and (gradients := gradients_of(outputs, leaves)):
        record["gradients"] = encode_gradients(gradients, leaves, 17)
    return record


def records():
    for op in op_db:
        if not our_name(op) or any(word in op.name for word in RANDOM_OR_UNDEFINED):
            continue
        for dtype in (each for each in DTYPES if op.supports_dtype(each, "cpu")):
            torch.manual_seed(0)
            for sample in op.sample_inputs(
                "cpu", dtype, requires_grad=dtype.is_floating_point and op.supports_autograd
            ):
                is_large = sum(tensor.numel() for tensor in tensors_in([sample.input, sample.args])) > LARGEST_SAMPLE
                if not is_large and not sample.kwargs.get("dropout_p"):
                    yield record_of(op, sample, dtype)


with open(sys.argv[1], "w") as out:
    out.writelines(json.dumps(record, separators=(",", ":"), default=str) + "\n" for record in records())
