"""Saves a real model as ONNX, with PyTorch's results for it: onnx_models.py NAME EXPORTER FOLDER.

FOLDER gets model.onnx, and for each sample N the files inputs-N.safetensors and outputs-N.safetensors.
"""

import shutil
import sys
from pathlib import Path

import torch
import torchvision
import transformers
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file

SENTENCES = ["A tensor is an array of numbers.", "The weaver passes the weft between the threads of the warp."]
MINILM_FILES = {"hub": "onnx/model.onnx", "hub-quantised": "onnx/model_quantized.onnx"}


class Flat(torch.nn.Module):
    """Gives a model the plain tensors in and out that exporters need."""

    def __init__(self, model, call):
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *inputs):
        return self.call(self.model, *inputs)


def classifier(model, output="logits", batches=(2, 1)):
    samples = [{"pixel_values": torch.randn(batch, 3, 224, 224)} for batch in batches]
    return model, samples, {"pixel_values": {0: "batch"}}, [output]


def resnet18():
    model = torchvision.models.resnet18()
    model.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    return classifier(Flat(model, lambda model, x: (model(x),)))


def mobilenet_v2():
    """With seeded weights. Batch norm measures their statistics once, or the signal would fade to nothing."""
    model = torchvision.models.mobilenet_v2()
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = None
    model.train()(torch.randn(4, 3, 224, 224))
    return classifier(Flat(model, lambda model, x: (model(x),)))


def vit():
    model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    return classifier(Flat(model, lambda model, x: (model(x).pooler_output,)), "features")


def decoder(name, heads, prefix="past"):
    """One step of decoding, with the keys and values of earlier steps as inputs."""
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()
    parts = [f"{layer}.{part}" for layer in range(model.config.num_hidden_layers) for part in ("key", "value")]
    past_names = [f"{prefix}.{part}" for part in parts]

    def step(model, input_ids, attention_mask, position_ids, *past):
        cache = transformers.DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        out = model(input_ids, past_key_values=cache, attention_mask=attention_mask, position_ids=position_ids)
        return out.logits, *(each for layer in out.past_key_values.layers for each in (layer.keys, layer.values))

    ids = transformers.AutoTokenizer.from_pretrained(name)(SENTENCES[1], return_tensors="pt")
    samples, past = [], [torch.zeros(1, heads, 0, 64) for _ in parts]
    for start, stop in [(0, 5), (5, 8), (8, 9)]:
        sample = {
            "input_ids": ids.input_ids[:, start:stop],
            "attention_mask": ids.attention_mask[:, :stop],
            "position_ids": torch.arange(start, stop)[None],
            **dict(zip(past_names, past, strict=True)),
        }
        samples.append(sample)
        _, *past = step(model, *sample.values())
    axes = {"input_ids": {1: "tokens"}, "attention_mask": {1: "total"}, "position_ids": {1: "tokens"}}
    axes |= {name: {2: "past"} for name in past_names}
    # The first sample is the one traced, and exporters take a size of 0 or 1 to be fixed.
    return Flat(model, step), [samples[1], samples[0], samples[2]], axes, ["logits", *(f"present.{p}" for p in parts)]


def gpt2():
    return decoder("openai-community/gpt2", 12)


def smollm2():
    """Its inputs and their axes have the names that Optimum gives them, and that transformers.js looks for."""
    model, samples, axes, outputs = decoder("HuggingFaceTB/SmolLM2-135M-Instruct", 3, "past_key_values")
    names = {"tokens": "sequence_length", "total": "total_sequence_length", "past": "past_sequence_length"}
    axes = {key: {0: "batch_size"} | {dim: names[size] for dim, size in each.items()} for key, each in axes.items()}
    return model, samples, axes, outputs


def minilm():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokenize = transformers.AutoTokenizer.from_pretrained(name)

    def encode(model, input_ids, token_type_ids, attention_mask):
        return (model(input_ids, attention_mask=attention_mask, token_type_ids=token_type_ids).last_hidden_state,)

    batches = [tokenize(texts, padding=True, return_tensors="pt") for texts in (SENTENCES, SENTENCES[:1])]
    samples = [{key: batch[key] for key in ("input_ids", "token_type_ids", "attention_mask")} for batch in batches]
    return Flat(transformers.AutoModel.from_pretrained(name), encode), samples, {}, ["last_hidden_state"]


def export(model, sample, axes, outputs, exporter, path):
    if exporter in MINILM_FILES:
        shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", MINILM_FILES[exporter]), path)
        return
    if exporter == "dynamo":
        options = {"dynamo": True, "dynamic_shapes": (tuple(axes[name] for name in sample),), "verbose": False}
        # Its optimiser folds ResNet's batch norms wrongly: the file then disagrees with PyTorch in any runtime.
        options["optimize"] = not isinstance(model.model, torchvision.models.ResNet)
    elif exporter == "static":
        options = {"dynamo": False, "opset_version": 12}
    else:
        options = {"dynamo": False, "dynamic_axes": axes, "opset_version": 14}
    torch.onnx.export(model, tuple(sample.values()), path, input_names=list(sample), output_names=outputs, **options)


@torch.no_grad()
def load(name):
    """A model for inference, its sample inputs, their dynamic axes, and the names of its outputs."""
    torch.manual_seed(0)
    model, *rest = {each.__name__: each for each in (resnet18, mobilenet_v2, vit, gpt2, smollm2, minilm)}[name]()
    return model.eval(), *rest


@torch.no_grad()
def main(name, exporter, folder):
    model, samples, axes, outputs = load(name)
    if exporter == "static":
        samples = samples[-1:] * len(samples)
    folder.mkdir(parents=True, exist_ok=True)
    export(model, samples[0], axes, outputs, exporter, folder / "model.onnx")
    for index, sample in enumerate(samples):
        results = dict(zip(outputs, model(*sample.values()), strict=True))
        for kind, tensors in (("inputs", sample), ("outputs", results)):
            packed = {key: tensor.contiguous().clone() for key, tensor in tensors.items()}
            save_file(packed, folder / f"{kind}-{index}.safetensors")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
