"""Prints, as JSON, what Python's libraries find in each file: read_files.py PATH..."""

import json
import sys
from pathlib import Path

import numpy as np
import scipy.sparse
from safetensors import safe_open
from transformers import AutoModel

from encoding import dtype_name
from files import contents


def tensor_contents(tensor):
    return {"dtype": dtype_name(tensor.dtype), "values": tensor.double().tolist()}


def read(path):
    if path.name.endswith(".index.json"):
        return {key: tensor_contents(each) for key, each in AutoModel.from_pretrained(path.parent).state_dict().items()}
    if path.suffix == ".safetensors":
        with safe_open(path, "pt") as file:
            keys = file.keys()
            return {key: tensor_contents(file.get_tensor(key)) for key in keys} | (file.metadata() or {})
    if path.name.endswith(".sparse.npz"):
        array = scipy.sparse.load_npz(path)
        return contents(array.toarray()) | {"layout": f"sparse_{array.format}"}
    loaded = np.load(path)
    return contents(loaded) if path.suffix == ".npy" else {key: contents(array) for key, array in loaded.items()}


print(json.dumps([read(Path(path)) for path in sys.argv[1:]]))
