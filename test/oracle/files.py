"""Files as safetensors, NumPy and SciPy write them, with what each should load as."""

import io
import zipfile
from base64 import b64encode

import numpy as np
import scipy.sparse
import torch
from safetensors.torch import save

GRID = np.arange(24).reshape(2, 3, 4) - 5
MATRIX = np.array([[1, 0, 0, 2, 0, 0], [0, 0, 3, 0, 0, 0], [0, 0, 0, 0, 0, 0], [4, 5, 0, 0, 0, 6.5]])


def written(write, *args, **kwargs):
    buffer = io.BytesIO()
    write(buffer, *args, **kwargs)
    return buffer.getvalue()


def contents(array):
    dtype = array.dtype.name.replace("uint64", "int64")
    return {"dtype": dtype, "values": array.astype(float).tolist()}


class Unseekable(io.RawIOBase):
    """Makes zipfile put each size and checksum after the data, as it does when it writes to a pipe."""

    def __init__(self, target):
        self.write = target.write


def numpy_files():
    codes = ["b1", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
    typed = {code: abs(GRID[0] * 5).astype(code) for code in codes}
    swapped = {code: array.astype(f">{code}") for code, array in typed.items()}
    odd = {"fortran": np.asfortranarray(GRID), "scalar": np.array(2.5), "empty": np.zeros((0, 3)), "ü/名": GRID[0].T}
    for name, write, arrays in [
        ("each dtype", np.savez, typed),
        ("big-endian and compressed", np.savez_compressed, swapped),
        ("odd shapes and names", np.savez, odd),
        ("no arrays", np.savez, {}),
        ("written to a pipe", lambda file, **named: np.savez_compressed(Unseekable(file), **named), odd),
    ]:
        yield name, "loadNpz", written(write, **arrays), {key: contents(array) for key, array in arrays.items()}
    limit, zipfile.ZIP64_LIMIT = zipfile.ZIP64_LIMIT, 0
    yield "zip64 throughout", "loadNpz", written(np.savez, grid=GRID), {"grid": contents(GRID)}
    zipfile.ZIP64_LIMIT = limit
    for version in [(1, 0), (2, 0), (3, 0)]:
        array = GRID.astype(">f4").T
        yield f"version {version[0]}", "loadNpy", written(np.lib.format.write_array, array, version), contents(array)


def scipy_files():
    arrays = {name: getattr(scipy.sparse, f"{name}_array")(MATRIX) for name in ["csr", "csc", "coo", "dia"]} | {
        "bsr": scipy.sparse.bsr_array(MATRIX, blocksize=(2, 3)),
        "csr_matrix of int64": scipy.sparse.csr_matrix(MATRIX.astype("int64")),
        "unsorted and repeated": scipy.sparse.csr_array(([1.0, 2, 3], [2, 0, 2], [0, 3, 3]), (2, 3)),
        "no entries": scipy.sparse.csr_array((2, 3), dtype="bool"),
        "coo in 3-d": scipy.sparse.coo_array(GRID % 3),
        "csr in 1-d": scipy.sparse.csr_array(MATRIX[3]),
    }
    for name, array in arrays.items():
        layout = {"layout": "sparse_coo" if array.format == "coo" or array.ndim == 1 else "sparse_csr"}
        yield name, "loadSparseNpz", written(scipy.sparse.save_npz, array), contents(array.toarray()) | layout


def safetensors_files():
    names = [
        "bool",
        "uint8",
        "int8",
        "uint16",
        "int16",
        "uint32",
        "int32",
        "int64",
        "float16",
        "bfloat16",
        "float32",
        "float64",
    ]
    tensors = {name: torch.tensor(abs(GRID[0, :, :3]) * 2.5).to(getattr(torch, name)) for name in names}
    expected = {
        name: contents((each.float() if name == "bfloat16" else each).numpy()) for name, each in tensors.items()
    }
    yield "each dtype", "loadSafetensors", save(tensors, {"format": "pt"}), expected


def refused_files():
    state = {"weight": torch.ones(2)}
    yield "torch.save", written(lambda file: torch.save(state, file))
    yield "torch.save, old", written(lambda file: torch.save(state, file, _use_new_zipfile_serialization=False))
    yield "objects", written(np.save, np.array([{}, 1], dtype=object))
    yield "records", written(np.save, np.zeros(2, dtype=[("a", "f4"), ("b", "i4")]))
    yield "with strings", written(np.savez, labels=np.array(["cat"]), values=np.array([1.5]))
    yield "large uint64", written(np.save, np.array([2**63], dtype="uint64"))


def complex_file():
    values = np.array([[1 + 2j, 5], [complex(0, -3), -4 + 0.5j]])
    return "complex", written(np.savez, narrow=values.astype("<c8"), wide=np.asfortranarray(values.astype(">c16")))


def file_records():
    for name, loader, data, expected in [*safetensors_files(), *numpy_files(), *scipy_files()]:
        yield {"name": name, "loader": loader, "base64": b64encode(data).decode(), "expected": expected}
    for name, data in [*refused_files(), complex_file()]:
        yield {"name": name, "base64": b64encode(data).decode()}
