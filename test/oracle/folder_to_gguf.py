"""Converts a Llama or Qwen folder to GGUF, by llama.cpp's conventions: folder_to_gguf.py FOLDER TYPE OUTPUT"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np


def read_json(name):
    return json.loads((folder / name).read_text())


def read_weights():
    """Each weight's name, and its values in float32."""
    for path in sorted(folder.glob("*.safetensors")):
        data = np.memmap(path, mode="r")
        start = 8 + int.from_bytes(data[:8], "little")
        for name, entry in json.loads(bytes(data[8:start])).items():
            if name != "__metadata__":
                raw = data[start:][slice(*entry["data_offsets"])]
                values = gguf.dequantize(raw, gguf.GGMLQuantizationType[entry["dtype"]])
                yield name, values.reshape(entry["shape"])


def interleave_halves(weight):
    """llama.cpp rotates adjacent channels of a Llama's head, where transformers pairs those half a head apart."""
    return weight.reshape(-1, 2, head_dim // 2, *weight.shape[1:]).swapaxes(1, 2).reshape(weight.shape)


def llama3_divisors(rope):
    wavelengths = 2 * np.pi * rope["rope_theta"] ** (np.arange(0, head_dim, 2) / head_dim)
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    smooth = np.clip((rope["original_max_position_embeddings"] / wavelengths - low) / (high - low), 0, 1)
    return (1 / ((1 - smooth) / rope["factor"] + smooth)).astype(np.float32)


def write_config():
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(head_dim)
    writer.add_value_length(head_dim)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    rope = config.get("rope_parameters", config)
    writer.add_rope_freq_base(rope["rope_theta"])
    if rope.get("rope_type") == "linear":
        writer.add_rope_scaling_type(gguf.RopeScalingType.LINEAR)
        writer.add_rope_scaling_factor(rope["factor"])
    if rope.get("rope_type") == "llama3":
        writer.add_tensor("rope_freqs.weight", llama3_divisors(rope))


def write_tokenizer():
    definition = read_json("tokenizer.json")
    model, specials = definition["model"], {token["content"] for token in definition["added_tokens"]}
    merges = [merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"]]
    tokens = sorted(model["vocab"], key=model["vocab"].get)
    types = [gguf.TokenType.CONTROL if token in specials else gguf.TokenType.NORMAL for token in tokens]
    padding = range(len(tokens), config["vocab_size"])
    if model["byte_fallback"]:
        ranks = {"".join(merge): rank for rank, merge in enumerate(merges)}
        types = [gguf.TokenType.BYTE if token.startswith("<0x") else kind for token, kind in zip(tokens, types)]
        writer.add_tokenizer_model("llama")
        writer.add_token_scores([-float(ranks.get(token, len(merges))) for token in tokens + [""] * len(padding)])
    else:
        has_digits_stage = definition["pre_tokenizer"]["pretokenizers"][0]["type"] == "Digits"
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre("qwen2" if architecture != "llama" else "smollm" if has_digits_stage else "llama-bpe")
        writer.add_token_merges([" ".join(merge) for merge in merges])
    writer.add_token_list(tokens + [f"[PAD{index}]" for index in padding])
    writer.add_token_types(types + [gguf.TokenType.UNUSED] * len(padding))
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    template = read_json("tokenizer_config.json").get("chat_template")
    writer.add_chat_template(template or (folder / "chat_template.jinja").read_text())


def write_weights():
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[architecture.upper()], config["num_hidden_layers"])
    for name, weight in read_weights():
        if architecture == "llama" and (".q_proj." in name or ".k_proj." in name):
            weight = interleave_halves(weight)
        kind = matrix_type if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, (".weight", ".bias")), gguf.quantize(weight, kind), raw_dtype=kind)


folder, matrix_type = Path(sys.argv[1]), gguf.GGMLQuantizationType[sys.argv[2]]
config = read_json("config.json")
architecture = config["model_type"]
head_dim = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
writer = gguf.GGUFWriter(sys.argv[3], architecture)
write_config()
write_tokenizer()
write_weights()
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
