"""Writes test/fixtures from real PyTorch. Run it with `npm run fixtures`."""

import importlib
import json
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import torch
import torch.nn.functional as F

from distributions import distribution_records
from encoding import camel_case, dtype_name, encode_argument, encode_gradients, encode_values, gradients_of, outputs_of
from files import file_records
from gaussian_process import gaussian_process_records
from graph_network import write_graph_run
from invariants import invariants_of
from module_tools import module_tool_records
from modules import module_records, starting_values
from ports import port_records
from samples import COMPLEXES, FLOATS, T
from torch_files import torch_file_records
from training import lbfgs_records, muon_records, schedule_records, training_runs, update_records
from transforms import transform_records
from vae import vae_records

HERE = Path(__file__).parent
FIXTURES = HERE.parent / "fixtures"
DIGITS = 10
# What test/support/op-cases.js must know about all the cases of a table.
FLAGS = {"counting": {"mayReadBack": True}, "edges": {"isEdgeCase": True}}
FLAGS |= {table: {"isComposite": True} for table in ("formulas", "layers", "special", "stacking", "statistics")}
FLAGS |= {"complexes": {"isComposite": True}, "fourier": {"isComposite": True}, "complex_edges": {"isEdgeCase": True}}
FLAGS["linalg"] = {"isComposite": True, "mayReadBack": True, "hasStructure": True}


def function_for(case):
    if case.reference:
        return case.reference
    if case.op.startswith("."):
        return lambda self, *args, **kwargs: getattr(self, case.op[1:])(*args, **kwargs)
    owner, _, name = case.op.rpartition(".")
    return getattr({"": torch, "F": F}.get(owner) or getattr(torch, owner), name)


def run(case, dtype):
    """The case's JSON arguments, its outputs and its leaves, with each T made in `dtype`."""
    generator = torch.Generator().manual_seed(zlib.crc32(case.op.encode()))
    leaves, encoded = [], {}

    def make(value):
        if isinstance(value, (list, tuple)):
            return [make(item) for item in value]
        if isinstance(value, torch.Tensor):
            encoded[id(value)] = encode_values(value) | {"dtype": dtype_name(value.dtype)}
        if not isinstance(value, T):
            return value
        # PyTorch has few kernels for these two, so int64 stands in and its results are wrapped.
        tensor = value.values(dtype, generator).to(
            torch.int64 if dtype in ("uint16", "uint32") else getattr(torch, dtype)
        )
        description = encode_values(tensor)
        if dtype in FLOATS + COMPLEXES and value.grad:
            leaves.append(tensor.requires_grad_())
            tensor, description["leaf"] = tensor.clone(), True
        encoded[id(tensor)] = description
        return tensor

    args, kwargs = make(case.args), {name: make(value) for name, value in case.kwargs.items()}
    arguments = encode_argument(args, lambda tensor: encoded[id(tensor)])
    named = {
        camel_case(name): encode_argument(value, lambda tensor: encoded[id(tensor)]) for name, value in kwargs.items()
    }
    outputs = outputs_of(invariants_of(case.op, function_for(case)(*args, **kwargs)))
    if dtype in ("uint16", "uint32"):
        keeps_dtype = [output.dtype == torch.int32 for output in run(case, "int32")[1]]
        outputs = [output.to(getattr(torch, dtype)) if keeps else output for output, keeps in zip(outputs, keeps_dtype)]
    return {"args": arguments, "named": named}, outputs, leaves


def expectation(case, dtype):
    arguments, outputs, leaves = run(case, dtype)
    record = arguments | {"outputs": [encode_values(output, DIGITS) for output in outputs]}
    if case.order > 0 and (first := gradients_of(outputs, leaves)):
        record["gradients"] = encode_gradients(first, leaves, DIGITS)
        try:
            second = case.order > 1 and gradients_of(first, leaves)
            # Some of PyTorch's own second derivatives overflow to NaN.
            if second and not any(each.isnan().any() for each in second if each is not None):
                record["secondGradients"] = encode_gradients(second, leaves, DIGITS)
        except RuntimeError:  # PyTorch has no second derivative for some ops.
            pass
    return record


def result_dtypes(case, dtype):
    try:
        return [dtype_name(output.dtype) for output in run(case, dtype)[1]]
    except (RuntimeError, NotImplementedError):
        if dtype != "float16":
            raise
        # PyTorch lacks some half kernels on the CPU; the result's dtype then follows the float32 one's.
        return [name.replace("float32", "float16") for name in result_dtypes(case, "float32")]


def records(case):
    """Dtypes with the same values share a record. All the floats are judged against the widest of their kind."""
    widest = dict.fromkeys(FLOATS, "float64") | dict.fromkeys(COMPLEXES, "complex128")
    shared = {}
    for dtype in case.dtypes:
        record = expectation(case, widest.get(dtype, dtype))
        entry = shared.setdefault(json.dumps(record), {"op": camel_case(case.op), "dtypes": {}} | record)
        entry["dtypes"][dtype] = result_dtypes(case, dtype)
    return shared.values()


def emptied(value, size):
    """The arguments with no elements along each dimension of this size."""
    if isinstance(value, (list, tuple)):
        return [emptied(item, size) for item in value]
    if isinstance(value, T) and value.data is None:
        shape = [0 if each == size else each for each in value.shape]
        return T(*shape, low=value.low, high=value.high, grad=value.grad)
    if isinstance(value, torch.Tensor) and size in value.shape:
        return value.new_zeros([0 if each == size else each for each in value.shape])
    return value


def is_meaningful(case):
    """Whether PyTorch's answer for an emptied case is one that it means to give."""
    if case.op.startswith("F.conv"):  # With no input channels, its result has no output channels either.
        return 0 not in case.args[1].shape
    if case.op == "F.adaptive_avg_pool2d":  # It refuses an empty image, except by accident for an output of size 1.
        return 0 not in case.args[0].shape[-2:]
    if case.op == "F.pdist":  # Its gradient crashes with no rows.
        return case.args[0].shape[0] > 0
    # bincount forgets the weights' dtype, output_size goes unchecked, and attention crashes dividing by no heads.
    return case.op != "bincount" and not case.kwargs.keys() & {"output_size", "enable_gqa"}


def empty_records(cases):
    """Each case again with each of its sizes set to 0 in turn, wherever PyTorch accepts that."""
    lines = {}
    for case in (each for each in cases if "float32" in each.dtypes and each.reference is None):
        arguments = [*case.args, *case.kwargs.values()]
        arguments += [item for each in arguments if isinstance(each, list) for item in each]
        for size in sorted({size for each in arguments if isinstance(each, T) for size in each.shape} - {0}):
            kwargs = {name: emptied(value, size) for name, value in case.kwargs.items()}
            variant = replace(case, args=emptied(case.args, size), kwargs=kwargs, dtypes=["float32"], order=1)
            if not is_meaningful(variant):
                continue
            with suppress(RuntimeError, IndexError, ValueError, AssertionError):
                lines |= {json.dumps(record): record for record in records(variant)}
    return lines.values()


def write_lines(name, rows):
    path = FIXTURES / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))


on_empty = []
for table in sorted((HERE / "table").glob("*.py")):
    cases = importlib.import_module(f"table.{table.stem}").CASES
    extra = FLAGS.get(table.stem, {})
    write_lines(f"ops/{table.stem}", [record | extra for case in cases for record in records(case)])
    on_empty += [record | extra for record in empty_records(cases)]
write_lines("ops/empty", on_empty)
write_lines("modules", module_records())
write_lines("starting-values", starting_values())
write_lines("training", training_runs())
write_lines("updates", update_records())
write_lines("schedules", schedule_records())
write_lines("muon", muon_records())
write_lines("gaussian-process", gaussian_process_records())
write_lines("lbfgs", lbfgs_records())
write_lines("module-tools", module_tool_records())
write_lines("ports", port_records())
write_lines("distributions", distribution_records())
write_lines("vae", vae_records())
write_lines("transforms", transform_records())
write_lines("files", file_records())
write_lines("torch-files", torch_file_records())
write_graph_run()
