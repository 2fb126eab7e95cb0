"""Rewrites a model with ONNX Runtime's optimisers or quantisers: onnx_optimise.py MODEL RECIPE OUTPUT."""

import logging
import sys

import numpy as np
import onnx
import onnx.version_converter
import onnxruntime
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_dynamic, quantize_static
from onnxruntime.quantization.matmul_bnb4_quantizer import MatMulBnb4Quantizer
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model


def optimise(source, output):
    """The highest level whose result does not depend on the processor."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = output
    onnxruntime.InferenceSession(source, options)


def fuse_bert(source, output, multi_head=False):
    options = FusionOptions("bert")
    options.use_multi_head_attention = multi_head
    optimize_model(source, "bert", opt_level=0, optimization_options=options).save_model_to_file(output)


def fuse_and_quantise(source, output):
    fuse_bert(source, output)
    floats = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantize_dynamic(output, output, weight_type=QuantType.QInt8, reduce_range=True, extra_options=floats)


class Images(CalibrationDataReader):
    def __init__(self):
        images = np.random.default_rng(0).normal(size=(2, 1, 3, 224, 224)).astype(np.float32)
        self.feeds = ({"pixel_values": image} for image in images)

    def get_next(self):
        return next(self.feeds, None)


def load_recent(source):
    """Scales for each channel, and 4-bit tensors, need a newer opset than the quantisers convert a model to."""
    return onnx.version_converter.convert_version(onnx.load(source), 21)


def static(**options):
    return lambda source, output: quantize_static(load_recent(source), output, Images(), **options)


def weights_only(make_quantizer):
    def quantise(source, output):
        quantizer = make_quantizer(load_recent(source))
        quantizer.process()
        quantizer.model.save_model_to_file(output)

    return quantise


RECIPES = {
    "extended": optimise,
    "bert": fuse_bert,
    "bert-multi-head": lambda source, output: fuse_bert(source, output, multi_head=True),
    "bert-dynamic": fuse_and_quantise,
    "bnb4": weights_only(lambda model: MatMulBnb4Quantizer(model, MatMulBnb4Quantizer.NF4, 64)),
    "q4-with-tables": weights_only(
        lambda model: MatMulNBitsQuantizer(model, block_size=32, op_types_to_quantize=("MatMul", "Gather"))
    ),
    "qoperator": static(quant_format=QuantFormat.QOperator, activation_type=QuantType.QUInt8, per_channel=True),
    "qdq": static(quant_format=QuantFormat.QDQ, per_channel=True),
    "qdq-16": static(activation_type=QuantType.QUInt16, extra_options={"UseQDQContribOps": True}),
}

logging.disable(logging.WARNING)
RECIPES[sys.argv[2]](sys.argv[1], sys.argv[3])
