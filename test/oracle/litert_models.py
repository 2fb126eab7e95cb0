"""Converts a model of onnx_models.py with LiteRT's own converter, for a batch of one: litert_models.py NAME FILE.

The file takes what suits LiteRT best: channels-last images, and 128 tokens in 32 bits.
"""

import sys

import litert_torch
import torch

from onnx_models import load

model, samples, _, _ = load(sys.argv[1])
if "pixel_values" in samples[0]:
    model, inputs = litert_torch.to_channel_last_io(model, args=[0]).eval(), (torch.zeros(1, 224, 224, 3),)
else:
    inputs = tuple(torch.ones(1, 128, dtype=torch.int32) for _ in samples[0])
litert_torch.convert(model, inputs).export(sys.argv[2])
