"""Prints PyTorch's ResNet-18 logits: resnet.py WEIGHTS INPUT, where INPUT holds 3 x 224 x 224 raw float32 values."""

import json
import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file

state = load_file(sys.argv[1])


def unit(x, conv, norm, stride):
    weight = state[f"{conv}.weight"]
    statistics = [state[f"{norm}.{name}"] for name in ("running_mean", "running_var", "weight", "bias")]
    return F.batch_norm(F.conv2d(x, weight, stride=stride, padding=weight.shape[-1] // 2), *statistics)


def block(x, name):
    stride = 2 if f"{name}.downsample.0.weight" in state else 1
    hidden = unit(x, f"{name}.conv1", f"{name}.bn1", stride).relu()
    shortcut = unit(x, f"{name}.downsample.0", f"{name}.downsample.1", 2) if stride == 2 else x
    return (unit(hidden, f"{name}.conv2", f"{name}.bn2", 1) + shortcut).relu()


x = torch.frombuffer(bytearray(Path(sys.argv[2]).read_bytes()), dtype=torch.float32).view(1, 3, 224, 224)
x = F.max_pool2d(unit(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
for name in [f"layer{stage}.{index}" for stage in (1, 2, 3, 4) for index in (0, 1)]:
    x = block(x, name)
print(json.dumps(F.linear(x.mean((2, 3)), state["fc.weight"], state["fc.bias"])[0].tolist()))
