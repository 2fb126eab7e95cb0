"""The vocabulary of the op table."""

import math
from dataclasses import dataclass, field

import torch

FLOATS = ["float32", "float16", "float64"]
COMPLEXES = ["complex64", "complex128"]
INTEGERS = ["int32", "int64", "int16", "int8", "uint8", "uint16", "uint32"]
NUMBERS = FLOATS + INTEGERS
ALL = NUMBERS + ["bool"]
nan, inf = math.nan, math.inf


class T:
    """A tensor in whichever dtype the case is being run in. Floats are eighths, which every float dtype holds."""

    def __init__(self, *shape, low=-3, high=3, data=None, distinct=False, grad=True):
        self.shape, self.low, self.high, self.data, self.distinct, self.grad = shape, low, high, data, distinct, grad

    def values(self, dtype, generator):
        if dtype in COMPLEXES and self.data is not None:
            return torch.tensor(self.data, dtype=torch.complex128)
        if dtype in COMPLEXES:
            return torch.complex(self.values("float64", generator), self.values("float64", generator))
        scale = 8 if dtype in FLOATS else 1
        if self.data is not None:
            return torch.tensor(self.data, dtype=torch.float64 if scale > 1 else torch.int64)
        signed = dtype.startswith(("int", "float"))
        low = math.ceil(self.low * scale) if signed else max(math.ceil(self.low), 0)
        high = 1 if dtype == "bool" else math.floor(self.high * scale)
        if self.distinct:
            values = torch.randperm(math.prod(self.shape), generator=generator).reshape(self.shape) + low
        else:
            values = torch.randint(min(low, high), high + 1, self.shape, generator=generator)
        return values.double() / scale if scale > 1 else values


def V(*data, **options):
    """A 1-d tensor of these very values."""
    return T(data=list(data), **options)


def fixed(data, dtype=None):
    """A tensor that keeps its dtype, such as an index or a mask."""
    return torch.tensor(data, dtype=dtype)


@dataclass
class Case:
    op: str
    args: tuple
    kwargs: dict = field(default_factory=dict)
    dtypes: list = field(default_factory=lambda: FLOATS)
    reference: object = None
    """What PyTorch runs, where it has no op of this name and signature."""
    order: int = 2
    """The highest derivative to compare."""


def case(op, *args, dtypes=FLOATS, reference=None, order=2, **kwargs):
    """`op` is a function of torch or of one of its modules ("fft.name"), "F.name" or ".method"."""
    return Case(op, args, kwargs, dtypes, reference, order)


def each(ops, *args, **kwargs):
    return [case(op, *args, **kwargs) for op in ops.split()]
