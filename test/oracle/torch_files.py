"""Files as torch.save writes them, with what each should load as."""

import argparse
import collections
import io
import os
import zipfile
from base64 import b64encode

import numpy as np
import torch
from torch import nn

from encoding import dtype_name, encode_number
from files import written


def contents(value):
    if isinstance(value, torch.Tensor):
        layout = {} if value.layout == torch.strided else {"layout": dtype_name(value.layout)}
        flags = {"requiresGrad": True} if value.requires_grad else {}
        dtype = dtype_name(value.dtype).replace("uint64", "int64")
        return {"dtype": dtype, "values": value.to_dense().double().tolist()} | layout | flags
    if isinstance(value, dict) and all(isinstance(key, (str, int)) for key in value):
        return {str(key): contents(each) for key, each in value.items()}
    if isinstance(value, dict):
        return {"Map": contents(list(value.items()))}
    if isinstance(value, (set, bytes, bytearray)):
        return {"Set" if isinstance(value, set) else "Uint8Array": sorted(value)}
    if isinstance(value, (list, tuple)):
        return [contents(each) for each in value]
    if isinstance(value, (torch.dtype, torch.device)):
        return dtype_name(value)
    return encode_number(value) if type(value) in (int, float) else value


def saved(value, **kwargs):
    return written(lambda file: torch.save(value, file, **kwargs))


def rezipped(data, compression, change=lambda _name, content: content):
    target = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(target, "w", compression) as archive:
        for name in source.namelist():
            archive.writestr(zipfile.ZipInfo(name), change(name, source.read(name)), compression)
    return target.getvalue()


def train(net, optimizer, steps):
    for _ in range(steps):
        optimizer.zero_grad()
        net(torch.tensor([[1.0, -2.0], [0.5, 3.0]])).sin().sum().backward()
        optimizer.step()


def checkpoints():
    """Each is saved after three steps, and holds the weights that three more give."""
    for name, options in [("AdamW", {}), ("SGD", {"momentum": 0.9, "dampening": 0.5}), ("NAdam", {})]:
        net = nn.Linear(2, 2)
        optimizer = getattr(torch.optim, name)(net.parameters(), lr=0.1, **options)
        scheduler = torch.optim.lr_scheduler.MultiStepLR(optimizer, [10])
        train(net, optimizer, 3)
        states = {"model": net.state_dict(), "optimizer": optimizer.state_dict(), "scheduler": scheduler.state_dict()}
        checkpoint = torch.load(io.BytesIO(saved(states | {"epoch": 3})))
        train(net, optimizer, 3)
        yield f"a checkpoint of {name}", checkpoint | {"later": net.weight.tolist()}


def loadable():
    grid = torch.arange(24.0).reshape(2, 3, 4)
    names = [
        "bool",
        "uint8",
        "int8",
        "uint16",
        "int16",
        "uint32",
        "int32",
        "uint64",
        "int64",
        "float16",
        "bfloat16",
        "float32",
        "float64",
    ]
    typed = {name: (grid[0, 1] * 2.5).to(getattr(torch, name)) for name in names}
    views = {"whole": grid, "again": grid, "permuted": grid.permute(2, 0, 1), "sliced": grid[1, ::2, 1:]}
    views |= {"expanded": grid[0, 0].expand(2, 4), "scalar": grid[1, 2, 3], "empty": torch.zeros(0, 3)}
    labelled = torch.ones(1)
    labelled.note = "dropped"
    plain = {
        "numbers": [0, 255, 65535, -1, 2**31, -(2**40), 2**70, 0.1, float("inf"), True, None],
        "text": "ü/名",
        "__proto__": (1, (2, 3, (4, 5, 6, 7)), ()),
        "keys": [{0: "a", 1: "b"}, {(1, 2): "pair"}, collections.OrderedDict(a=1), collections.Counter([5, 5])],
        "others": [{1, 2}, b"\x01\xff", bytearray(b"ab"), b"", torch.Size([2, 3]), torch.int8, torch.device("cuda:1")],
        "tensors": [nn.Parameter(torch.ones(2)), torch.ones(1, requires_grad=True), labelled],
        "sparse": [(grid[0] % 3).to_sparse(), (grid[0] % 3).to_sparse_csr()],
    }
    net = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3)).state_dict()
    for name, value in [("each dtype", typed), ("views", views), ("containers", plain), ("a state dict", net)]:
        yield name, saved(value), value
    for name, value in [("one tensor", grid), *checkpoints()]:
        yield name, saved(value), value
    yield "protocol 5", saved(plain, pickle_protocol=5), plain
    yield "the old format", saved(views | net, _use_new_zipfile_serialization=False), views | net
    yield "deflated", rezipped(saved(views), zipfile.ZIP_DEFLATED), views

    def to_big_endian(name, content):
        swapped = np.frombuffer(content, "f4").byteswap().tobytes() if "/data/" in name else content
        return b"big" if name.endswith("byteorder") else swapped

    yield "big-endian", rezipped(saved(grid), zipfile.ZIP_STORED, to_big_endian), grid
    torch.serialization.set_crc32_options(False)
    yield "no checksums", saved(grid), grid
    torch.serialization.set_crc32_options(True)


class Call:
    """Asks whoever loads it to call a function."""

    def __reduce__(self):
        return os.getcwd, ()


def refused():
    yield "a call", saved({"weight": torch.ones(2), "hook": Call()})
    yield "a whole model", saved(nn.Linear(1, 1))
    yield "a namespace", saved({"args": argparse.Namespace(lr=1)})
    yield "a NumPy number", saved({"best": np.float64(1)})
    yield "a conjugated view", saved(torch.ones(1, dtype=torch.complex64).conj())
    yield "a negated view", saved(torch._neg_view(torch.ones(1)))
    yield "CSC", saved(torch.eye(2).to_sparse_csc())
    yield "TorchScript", written(lambda file: torch.jit.save(torch.jit.script(nn.ReLU()), file))


def torch_file_records():
    torch.manual_seed(0)
    for name, data, value in loadable():
        yield {"name": name, "base64": b64encode(data).decode(), "expected": contents(value)}
    for name, data in [*refused(), ("complex", saved(nn.Parameter(torch.tensor([[1 + 2j, 3j], [4, 5 - 6j]]).T)))]:
        yield {"name": name, "base64": b64encode(data).decode()}
