"""op_db.py OUT: records PyTorch's own operator samples for our ops, in the format of the op table."""

import json
import os
import random
import sys
import types
import unittest

# PyTorch picks its kernels, its random numbers' among them, by the processor. These make every x86 give one answer.
os.environ.update(ATEN_CPU_CAPABILITY="default", MKL_CBWR="COMPATIBLE")
# The samples' module imports expecttest for a base class that is not used here, and conda-forge does not have it.
sys.modules["expecttest"] = types.SimpleNamespace(TestCase=unittest.TestCase)

import numpy
import torch
from torch.testing._internal.common_methods_invocations import BinaryUfuncInfo, UnaryUfuncInfo, op_db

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
from invariants import invariants_of

DTYPES = [
    torch.float32,
    torch.float64,
    torch.complex64,
    torch.complex128,
    torch.int32,
    torch.int64,
    torch.uint8,
    torch.bool,
]
LARGEST_SAMPLE = 5000
RANDOM_OR_UNDEFINED = ("rand", "bernoulli", "multinomial", "empty", "dropout", "normal", "uniform", "lowrank")
# The first needs the storage around a tensor, which a record lacks. The second only repeats logspace's many samples.
LEFT_OUT = ("as_strided.partial_views", "logspace.tensor_overload")
# These variants test a function of the op, and not the op.
LEFT_OUT += ("pinv.singular", "lstsq.grad_oriented")
SAMPLES_FOR_AN_ALIAS = 3
OUR_NAMES = set(json.load(sys.stdin))


def our_name(theirs):
    name = camel_case(theirs.replace("nn.functional.", "F."))
    return next((each for each in (name, f".{name}") if each in OUR_NAMES), None)


def map_tensors(value, function):
    if isinstance(value, (list, tuple)):
        return [map_tensors(item, function) for item in value]
    if isinstance(value, dict):
        return {name: map_tensors(item, function) for name, item in value.items()}
    return function(value) if isinstance(value, torch.Tensor) else value


def record_of(op, name, sample, dtype, index):
    args, kwargs = map_tensors(
        [[sample.input, *sample.args], sample.kwargs], lambda t: t.detach().clone().requires_grad_(t.requires_grad)
    )
    kwargs.pop("device", None)
    leaves = [tensor for tensor in tensors_in([args, kwargs]) if tensor.requires_grad]

    def describe(tensor):
        return encode_values(tensor) | {"dtype": dtype_name(tensor.dtype), "leaf": tensor.requires_grad}

    record = {
        "name": f"{op.full_name.replace(op.name, name, 1)} {dtype_name(dtype)} {index}",
        "op": our_name(name),
        "isElementwise": isinstance(op, (UnaryUfuncInfo, BinaryUfuncInfo)),
        "args": encode_argument(args, describe),
        "named": {camel_case(name): encode_argument(value, describe) for name, value in kwargs.items()},
    }
    # op_db's order for these is not the functions' own.
    if op.name in ("where", "polygamma", "special.polygamma", "nn.functional.embedding", "nn.functional.embedding_bag"):
        record["args"][:2] = record["args"][1::-1]
    if op.name == "einsum":
        record["args"].reverse()
    outputs = outputs_of(invariants_of(op.name, op(*args, **kwargs)))
    record["dtypes"] = {dtype_name(dtype): [dtype_name(output.dtype) for output in outputs]}
    record["outputs"] = [encode_values(output) for output in outputs]
    if leaves and (gradients := gradients_of(outputs, leaves)):
        record["gradients"] = encode_gradients(gradients, leaves, 17)
    return record


def records():
    for op in op_db:
        if not our_name(op.name) or any(word in op.full_name for word in RANDOM_OR_UNDEFINED + LEFT_OUT):
            continue
        for dtype in (each for each in DTYPES if op.supports_dtype(each, "cpu")):
            for seed in (torch.default_generator.manual_seed, numpy.random.seed, random.seed):
                seed(0)
            # Not `op.sample_inputs`, which inspects the call stack and reseeds every device for each sample.
            is_differentiable = op.supports_autograd and (
                dtype.is_floating_point or (dtype.is_complex and dtype in op.supported_backward_dtypes("cpu"))
            )
            samples = op.sample_inputs_func(op, "cpu", dtype, is_differentiable)
            for index, sample in enumerate(samples):
                is_large = sum(tensor.numel() for tensor in tensors_in([sample.input, sample.args])) > LARGEST_SAMPLE
                if is_large or sample.kwargs.get("dropout_p"):
                    continue
                yield record_of(op, op.name, sample, dtype, index)
                if dtype == torch.float32 and index < SAMPLES_FOR_AN_ALIAS:
                    aliases = [alias.name for alias in op.aliases if our_name(alias.name)]
                    yield from (record_of(op, name, sample, dtype, index) for name in aliases)


torch.set_num_threads(1)
# oneDNN and NNPACK pick their kernels by the processor too.
with torch.backends.mkldnn.flags(enabled=False), torch.backends.nnpack.flags(False), open(sys.argv[1], "w") as out:
    out.writelines(json.dumps(record, separators=(",", ":"), default=str) + "\n" for record in records())
