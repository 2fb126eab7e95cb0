"""Writes ONNX's conformance cases, and a probe of each operator and attribute, as JSON: onnx_cases.py FILE OLD_TEST_DATA.

Bytes are base64. A tensor is {dtype, shape, bytes}, a sequence is a list of them, and an empty optional is null.
"""

import base64
import json
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.backend.test.loader import DATA_DIR, load_node_model_tests

from onnx_empty import empty_cases

OUTPUT, OLD_DATA = map(Path, sys.argv[1:])
MODEL_FOLDERS = [Path(DATA_DIR) / "simple", OLD_DATA / "pytorch-converted", OLD_DATA / "pytorch-operator"]
DTYPES = {"bool", "uint8", "int8", "uint16", "int16", "uint32", "int32", "int64", "float16", "float32", "float64"}


class MissingDtypeError(Exception):
    """A case has an input or an output of a dtype that Tensorweft lacks."""


def text(data):
    return base64.b64encode(data).decode()


def encode(value):
    if value is None:
        return None
    if isinstance(value, list):
        return [encode(each) for each in value]
    array = numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)
    if array.dtype.name not in DTYPES:
        raise MissingDtypeError
    return {"dtype": array.dtype.name, "shape": array.shape, "bytes": text(array.tobytes())}


def operators(graph):
    for node in graph.node:
        yield f"{node.domain}.{node.op_type}".lstrip(".")
        for attribute in node.attribute:
            yield from operators(attribute.g)


def feeds_of(graph):
    weights = {tensor.name for tensor in graph.initializer}
    return [each for each in graph.input if each.name not in weights]


def case(name, suite, model, inputs, outputs):
    def by_name(ports, values):
        return {port.name: encode(value) for port, value in zip(ports, values, strict=True)}

    return {
        "name": name.removeprefix("test_"),
        "suite": suite,
        "operators": sorted(set(operators(model.graph))),
        "model": text(model.SerializeToString()),
        "inputs": by_name(feeds_of(model.graph), inputs),
        "outputs": by_name(model.graph.output, outputs),
    }


def node_cases():
    for each in sorted(load_node_model_tests(), key=lambda each: each.name):
        graph = each.model.graph
        all_tensors = all(port.type.HasField("tensor_type") for port in [*graph.input, *graph.output])
        yield each.name, "tensors" if all_tensors else "sequences", each.model, *each.data_sets[0]


def derived_empty_cases():
    """Empty inputs for each operator, from the first case with each set of attributes and number of inputs."""
    seen = set()
    for name, suite, model, inputs, _ in node_cases():
        node = model.graph.node[0]
        kind = node.op_type, len(inputs), *(attribute.name for attribute in node.attribute)
        if suite != "tensors" or "_expanded" in name or node.domain or kind in seen:
            continue
        seen.add(kind)
        for derived_name, *parts in empty_cases(name, model, inputs):
            yield derived_name, "empty", *parts


def read_values(folder, side, ports):
    formats = {
        "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
        "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
    }
    for index, port in enumerate(ports):
        proto, convert = formats[port.type.WhichOneof("value")]
        yield convert(proto.FromString((folder / "test_data_set_0" / f"{side}_{index}.pb").read_bytes()))


def model_cases():
    for folder in (folder for parent in MODEL_FOLDERS for folder in sorted(parent.iterdir())):
        model = onnx.load(folder / "model.onnx")
        inputs = read_values(folder, "input", feeds_of(model.graph))
        yield folder.name, "models", model, inputs, read_values(folder, "output", model.graph.output)


def cases():
    for parts in [*node_cases(), *model_cases(), *derived_empty_cases()]:
        try:
            yield case(*parts)
        except MissingDtypeError:
            continue


def probe(op, attribute=None):
    """A model that only names an operator, and perhaps an attribute, to learn whether they are supported."""
    node = helper.make_node(op, [], [], **({attribute: 1} if attribute else {}))
    return text(helper.make_model(helper.make_graph([node], op, [], [])).SerializeToString())


def probes():
    """For each operator of ONNX's own domain: its probe, and one for each attribute that it has in any opset."""
    attributes = {}
    for schema in onnx.defs.get_all_schemas_with_history():
        if schema.domain == "":
            attributes.setdefault(schema.name, set()).update(schema.attributes)
    return {
        op: {"model": probe(op), "attributes": {name: probe(op, name) for name in sorted(names)}}
        for op, names in sorted(attributes.items())
    }


OUTPUT.write_text(json.dumps({"version": onnx.__version__, "probes": probes(), "cases": list(cases())}))
