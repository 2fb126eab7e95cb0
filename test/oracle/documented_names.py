"""Prints, as JSON, the public names that have a docstring in each of PyTorch's main namespaces."""

import inspect
import json
import sys

import torch

NAMESPACES = """torch torch.Tensor torch.nn torch.nn.functional torch.nn.init torch.nn.utils torch.optim
torch.optim.lr_scheduler torch.autograd torch.func torch.sparse torch.utils.data torch.linalg torch.fft torch.special
torch.distributions"""


def is_documented(namespace, name):
    value = getattr(namespace, name, None)
    if name.startswith("_") or not (callable(value) or inspect.isdatadescriptor(value)) or not value.__doc__:
        return False
    home = getattr(value, "__module__", None) or "torch"
    # A namespace without `__all__` also holds whatever it imported.
    if namespace is torch.nn.functional:
        return home in ("torch", "torch._C._nn", "torch.nn.functional", "torch._jit_internal") and name.islower()
    return home.startswith("torch")


def names_in(path):
    namespace = torch
    for part in path.split(".")[1:]:
        namespace = getattr(namespace, part)
    return sorted(name for name in set(getattr(namespace, "__all__", dir(namespace))) if is_documented(namespace, name))


json.dump({path: names_in(path) for path in NAMESPACES.split()}, sys.stdout)
