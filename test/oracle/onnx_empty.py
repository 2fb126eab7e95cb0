"""Derives cases with empty inputs from ONNX's node cases, which have few.

One axis of a case's first input is emptied, alone or with the matching axes of the other inputs. The result is kept if
ONNX's strict shape inference accepts it and agrees with ONNX's reference evaluator.
"""

import numpy as np
import onnx
from onnx import helper
from onnx.reference import ReferenceEvaluator


def emptied(array, axis):
    return np.take(array, [], axis)


def variants(inputs):
    """Labelled lists of inputs. Other inputs match an axis by its size, counting from the left or from the right."""
    first, *others = inputs
    for axis, size in enumerate(first.shape):
        yield f"axis{axis}", [emptied(first, axis), *others]
        for label, dim in (("left", axis), ("right", axis - first.ndim)):
            matching = [-each.ndim <= dim < each.ndim and each.shape[dim] == size for each in others]
            if any(matching):
                rest = [emptied(each, dim) if match else each for each, match in zip(others, matching, strict=True)]
                yield f"axis{axis}_{label}", [emptied(first, axis), *rest]


def with_shapes_of(original, inputs):
    model = onnx.ModelProto()
    model.CopyFrom(original)
    for port, array in zip(model.graph.input, inputs, strict=True):
        port.type.CopyFrom(helper.make_tensor_type_proto(port.type.tensor_type.elem_type, array.shape))
    for port in model.graph.output:
        port.type.tensor_type.ClearField("shape")
    return model


def inferred_outputs(model, feeds):
    """The outputs' dtypes and shapes, with the inputs as constants so that shapes can depend on their values."""
    constant = onnx.ModelProto()
    constant.CopyFrom(model)
    constant.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in feeds.items())
    for port in onnx.shape_inference.infer_shapes(constant, strict_mode=True).graph.output:
        tensor = port.type.tensor_type
        known = tensor.HasField("shape") and all(dim.HasField("dim_value") for dim in tensor.shape.dim)
        shape = tuple(dim.dim_value for dim in tensor.shape.dim) if known else None
        yield helper.tensor_dtype_to_np_dtype(tensor.elem_type), shape


def expected_outputs(model, inputs):
    feeds = {port.name: array for port, array in zip(model.graph.input, inputs, strict=True)}
    inferred = list(inferred_outputs(model, feeds))
    outputs = ReferenceEvaluator(model).run(None, feeds)
    for array, (dtype, shape) in zip(outputs, inferred, strict=True):
        if array.dtype != dtype or shape not in (None, array.shape):
            raise ValueError("the reference evaluator and shape inference disagree")
    return outputs


def empty_cases(name, original, inputs):
    """Yields (name, model, inputs, outputs) for each valid way of emptying a case."""
    if not inputs or not all(isinstance(each, (np.ndarray, np.generic)) for each in inputs):
        return
    inputs = [np.asarray(each) for each in inputs]
    seen = {tuple(each.shape for each in inputs)}
    for label, arrays in variants(inputs):
        shapes = tuple(each.shape for each in arrays)
        if shapes in seen:
            continue
        seen.add(shapes)
        model = with_shapes_of(original, arrays)
        try:
            outputs = expected_outputs(model, arrays)
        except Exception:  # noqa: BLE001, S112 - The reference evaluator refuses invalid inputs with any kind of error.
            continue
        yield f"{name}_empty_{label}", model, arrays, outputs
