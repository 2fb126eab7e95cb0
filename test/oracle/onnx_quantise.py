"""Quantises a model with ONNX Runtime's tools, into FOLDER/model.onnx: onnx_quantise.py MODEL SCHEME FOLDER."""

import logging
import sys
from pathlib import Path

import onnx
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

ACCURACY_LEVELS = {"q4": None, "q4-level4": 4}


def main(source, scheme, folder):
    logging.disable(logging.WARNING)
    folder.mkdir(parents=True, exist_ok=True)
    if scheme == "int8":
        quantize_dynamic(source, folder / "model.onnx", weight_type=QuantType.QInt8)
        return
    quantizer = MatMulNBitsQuantizer(
        onnx.load(source), block_size=32, is_symmetric=True, accuracy_level=ACCURACY_LEVELS[scheme]
    )
    quantizer.process()
    quantizer.model.save_model_to_file(str(folder / "model.onnx"))


main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
