"""Writes the test cases that the onnx package ships, and a model of each operator, as JSON: onnx_cases.py FILE.

Bytes are base64. A tensor is {dtype, shape, bytes}, a sequence is a list of them, and an empty optional is null.
"""

import base64
import json
import sys
from pathlib import Path

import onnx
from onnx import helper, numpy_helper

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
SUITES = ["node", "simple", "pytorch-converted", "pytorch-operator"]
DTYPES = {"bool", "uint8", "int8", "uint16", "int16", "uint32", "int32", "int64", "float16", "float32", "float64"}


def text(data):
    return base64.b64encode(data).decode()


def encode(value):
    if value is None:
        return None
    if isinstance(value, list):
        return [encode(each) for each in value]
    if value.dtype.name not in DTYPES:
        raise TypeError(value.dtype.name)
    return {"dtype": value.dtype.name, "shape": value.shape, "bytes": text(value.tobytes())}


def read(path, declared):
    proto, convert = {
        "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
        "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
        "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
    }[declared.type.WhichOneof("value")]
    return encode(convert(proto.FromString(path.read_bytes())))


def operators(graph):
    for node in graph.node:
        yield f"{node.domain}.{node.op_type}".lstrip(".")
        for attribute in node.attribute:
            yield from operators(attribute.g)


def case(folder):
    data = (folder / "model.onnx").read_bytes()
    graph = onnx.load_from_string(data).graph
    weights = {tensor.name for tensor in graph.initializer}
    ports = {"input": [each for each in graph.input if each.name not in weights], "output": list(graph.output)}
    values = {
        f"{side}s": {
            each.name: read(folder / "test_data_set_0" / f"{side}_{index}.pb", each) for index, each in enumerate(some)
        }
        for side, some in ports.items()
    }
    all_tensors = all(each.type.HasField("tensor_type") for some in ports.values() for each in some)
    suite = folder.parent.name
    return {
        "name": folder.name.removeprefix("test_"),
        "suite": "models" if suite != "node" else "tensors" if all_tensors else "sequences",
        "operators": sorted(set(operators(graph))),
        "model": text(data),
        **values,
    }


def cases():
    for folder in (folder for suite in SUITES for folder in sorted((DATA / suite).iterdir())):
        try:
            yield case(folder)
        except TypeError:
            continue  # It has a dtype that Tensorweft lacks.


def probe(op):
    """A model that only names an operator, to learn whether that is supported."""
    return text(helper.make_model(helper.make_graph([helper.make_node(op, [], [])], op, [], [])).SerializeToString())


names = sorted({schema.name for schema in onnx.defs.get_all_schemas_with_history() if schema.domain == ""})
suite = {"version": onnx.__version__, "probes": {op: probe(op) for op in names}, "cases": list(cases())}
Path(sys.argv[1]).write_text(json.dumps(suite))
