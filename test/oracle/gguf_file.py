"""Writes a small GGUF file with llama.cpp's gguf package, and the values that the package reads from it."""

from pathlib import Path

import numpy as np
from gguf import GGML_QUANT_SIZES, GGUFReader, GGUFValueType, GGUFWriter, dequantize, quantize
from gguf import GGMLQuantizationType as Type

FIXTURES = Path(__file__).parent.parent / "fixtures"
random = np.random.default_rng(0)


def normal(*shape):
    return random.standard_normal(shape).astype(np.float32)


def random_k_blocks(kind, rows, blocks):
    """The package cannot quantise to the K types. Any bytes are a block, given finite float16 units."""
    data = random.integers(0, 256, (rows, blocks, GGML_QUANT_SIZES[kind][1]), dtype=np.uint8)
    units = (normal(rows, blocks, 2) / 500).astype(np.float16).view(np.uint8)
    if kind == Type.Q6_K:
        data[..., -2:] = units[..., :2]
    else:
        data[..., :4] = units
    return data.reshape(rows, -1)


writer = GGUFWriter(FIXTURES / "each-type.gguf", "llama")
writer.add_custom_alignment(64)
for kind, value in [
    ("UINT8", 255),
    ("INT8", -128),
    ("UINT16", 65535),
    ("INT16", -32768),
    ("UINT32", 2**32 - 1),
    ("INT32", -(2**31)),
    ("UINT64", 2**64 - 1),
    ("INT64", -(2**40)),
    ("FLOAT32", 0.25),
    ("FLOAT64", 0.1),
    ("BOOL", True),
]:
    writer.add_key_value(kind.lower(), value, GGUFValueType[kind])
writer.add_token_list(["", "\ufeffa", "Ġé", "<|end|>"])
writer.add_array("nested", [[1, 2], [3]])

for kind in [Type.F32, Type.F16, Type.BF16, Type.Q8_0, Type.Q4_0, Type.Q4_1, Type.Q5_0, Type.Q5_1]:
    writer.add_tensor(kind.name, quantize(normal(3, 64), kind), raw_dtype=kind)
for kind in [Type.Q4_K, Type.Q5_K, Type.Q6_K]:
    writer.add_tensor(kind.name, random_k_blocks(kind, 2, 2), raw_dtype=kind)
# In the last row, 128 times the scale is beyond float16.
writer.add_tensor("large", quantize(normal(2, 32) * np.float32([[1], [1e5]]), Type.Q8_0), raw_dtype=Type.Q8_0)
writer.add_tensor("vector", quantize(normal(32), Type.Q8_0), raw_dtype=Type.Q8_0)
writer.add_tensor("experts", quantize(normal(2, 3, 32), Type.Q4_0), raw_dtype=Type.Q4_0)
writer.add_tensor("I32", np.int32([[1, -2, 3]]))
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()

values = {
    each.name: np.array(each.data) if each.tensor_type == Type.I32 else dequantize(each.data, each.tensor_type)
    for each in GGUFReader(FIXTURES / "each-type.gguf").tensors
}
np.savez_compressed(FIXTURES / "each-type-values.npz", **values)
