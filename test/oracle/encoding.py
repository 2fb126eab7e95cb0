"""Runs a case in PyTorch and writes it as the JSON that test/support/op-cases.js replays."""

import math
import re

import torch


def dtype_name(dtype):
    return str(dtype).removeprefix("torch.")


def camel_case(name):
    return re.sub(r"(?<=[a-z0-9])_([a-z0-9])", lambda match: match[1].upper(), name)


def encode_number(value, digits=17):
    """JSON has no NaN, infinity or 64-bit integer, so those go as {"number": text}."""
    if isinstance(value, float):
        if not math.isfinite(value):
            return {"number": str(value).replace("inf", "Infinity").replace("nan", "NaN")}
        if digits < 17:
            value = float(f"{value:.{digits}g}")
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    return {"number": str(value)} if abs(value) >= 2**53 else int(value)


def encode_values(tensor, digits=17):
    """Each complex element is two numbers in `data`."""
    if tensor._is_zerotensor():  # A gradient that is known to be zero has no storage.
        tensor = torch.zeros(tensor.shape, dtype=tensor.dtype)
    reals = torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor
    return {"shape": list(tensor.shape), "data": [encode_number(v, digits) for v in reals.flatten().tolist()]}


def encode_argument(value, encode_tensor):
    if isinstance(value, torch.Tensor):
        return encode_tensor(value)
    if isinstance(value, (list, tuple)):
        return [encode_argument(item, encode_tensor) for item in value]
    if isinstance(value, torch.dtype):
        return dtype_name(value)
    if isinstance(value, torch.memory_format):
        return str(value).removeprefix("torch.")
    if isinstance(value, slice):
        return ":".join("" if part is None else str(part) for part in (value.start, value.stop, value.step))
    if value is Ellipsis:
        return "..."
    if isinstance(value, complex):
        return {"complex": [encode_number(value.real), encode_number(value.imag)]}
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return encode_number(value)
    return value


def tensors_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if isinstance(value, torch.Tensor) else []


def outputs_of(result):
    if isinstance(result, torch.Size):
        return [torch.tensor(result, dtype=torch.int64)]
    return tensors_in(torch.tensor(result) if isinstance(result, bool) else result)


def probe(tensor):
    """Fixed weights for a tensor's elements, so that one scalar tests the whole Jacobian."""
    if tensor.is_complex():
        return torch.view_as_complex(probe(torch.empty(*tensor.shape, 2, dtype=tensor.dtype.to_real())))
    return ((torch.arange(tensor.numel()) * 7 % 5 - 1.5) / 2).reshape(tensor.shape).to(tensor.dtype)


def gradients_of(outputs, leaves):
    """The gradient for each leaf of the probed outputs, or None if no output depends on any."""
    outputs = [output for output in outputs if output is not None and output.requires_grad]
    if not outputs:
        return None
    seeds = [probe(output) for output in outputs]
    return torch.autograd.grad(outputs, leaves, seeds, create_graph=True, allow_unused=True)


def encode_gradients(gradients, leaves, digits):
    return [
        encode_values(torch.zeros_like(leaf)) | {"unused": True} if each is None else encode_values(each, digits)
        for each, leaf in zip(gradients, leaves)
    ]
