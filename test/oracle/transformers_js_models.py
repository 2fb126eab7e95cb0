"""Saves a model in the layout that transformers.js reads: transformers_js_models.py NAME REPOSITORY FOLDER."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
import torch
import transformers
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic

# onnx is imported first, or a wheel would load the system's C++ library, which may be too old for it.
BUILDER = "import onnx, runpy; runpy.run_module('onnxruntime_genai.models.builder', run_name='__main__')"


def copy_files(repository, folder, *names):
    for name in names:
        shutil.copy(hf_hub_download(repository, name), folder / name)


def decoder(repository, folder, scratch):
    """With GroupQueryAttention, from ONNX Runtime's own model builder, in float32 and in 4 bits."""
    copy_files(repository, folder, "config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json")
    source = Path(hf_hub_download(repository, "model.safetensors")).parent
    head_size = transformers.AutoConfig.from_pretrained(source).head_dim
    for precision, name in (("fp32", "model.onnx"), ("int4", "model_q4.onnx")):
        built = scratch / precision
        builder = [sys.executable, "-c", BUILDER, "--execution_provider", "cpu"]
        places = ["--input", source, "--output", built, "--cache_dir", scratch]
        subprocess.run([*builder, *places, "--precision", precision, "--extra_options", "hf_token=false"], check=True)
        model = onnx.load(built / "model.onnx")
        # transformers.js makes its empty cache with a size of 0 for every dimension that has a name.
        for value in [*model.graph.input, *model.graph.output]:
            if value.name.startswith(("past_key_values.", "present.")):
                value.type.tensor_type.shape.dim[-1].dim_value = head_size
        onnx.save(model, folder / "onnx" / name)


def classifier(repository, folder, _scratch):
    """In float32, and in 8 bits as transformers.js's conversion script quantises it."""
    copy_files(repository, folder, "config.json")
    settings = json.loads(Path(hf_hub_download(repository, "preprocessor_config.json")).read_text())
    settings |= {"image_processor_type": "ViTImageProcessor", "do_rescale": True, "rescale_factor": 1 / 255}
    settings |= {"size": {"height": 224, "width": 224}, "resample": 2}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    model = transformers.AutoModelForImageClassification.from_pretrained(repository, attn_implementation="eager")
    path = folder / "onnx" / "model.onnx"
    names = {"input_names": ["pixel_values"], "output_names": ["logits"]}
    axes = {"pixel_values": {0: "batch_size"}, "logits": {0: "batch_size"}}
    sample = (torch.zeros(2, 3, 224, 224),)
    torch.onnx.export(model.eval(), sample, path, dynamo=False, opset_version=14, dynamic_axes=axes, **names)
    options = {"weight_type": QuantType.QUInt8, "per_channel": True, "reduce_range": True}
    quantize_dynamic(path, folder / "onnx" / "model_quantized.onnx", **options)


@torch.no_grad()
def main(name, repository, folder):
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        {"decoder": decoder, "classifier": classifier}[name](repository, folder, Path(scratch))


main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
