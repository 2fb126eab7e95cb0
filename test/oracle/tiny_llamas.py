"""Writes test/fixtures/chat: tiny models with seeded weights, as transformers saves them, and its greedy replies."""

import json
import shutil
from pathlib import Path

import torch
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from llama import greedy_chat

FIXTURES = Path(__file__).parent.parent / "fixtures" / "chat"
REPLY_TOKENS = 24
STORY = "The weaver's loom stood by the window, and in 1987 she wove 12 blue rugs there. "
# With these, the first prompt takes two chunks, and the cache doubles later on.
MESSAGES = [STORY * 3, "Naïve 東京 🧶?\n\n  It'S 2025.", STORY]

LLAMA3_SPLIT = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
CHATML = """{{ bos_token }}{% for message in messages %}
<|im_start|>{{ message.role }}
{{ message.content | trim }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
{% endif %}"""
INST = """{% for message in messages %}
{% if message.role == 'user' %}{{ bos_token + '[INST] ' + message.content + ' [/INST]' }}
{% else %}{{ message.content + eos_token }}{% endif %}
{% endfor %}"""


def byte_level_tokenizer(split=LLAMA3_SPLIT):
    tokenizer = Tokenizer(models.BPE())
    bytes_only = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(split), "isolated"), bytes_only])
    tokenizer.decoder = decoders.ByteLevel()
    specials = ["<|begin_of_text|>", "<|im_start|>", "<|im_end|>"]
    trainer = trainers.BpeTrainer(
        vocab_size=290, special_tokens=specials, initial_alphabet=bytes_only.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator([STORY, "1987 1987 1987"], trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token=specials[0], eos_token=specials[2], chat_template=CHATML
    )


def sentencepiece_tokenizer():
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.Metaspace()
    learner.train_from_iterator([STORY], trainers.BpeTrainer(vocab_size=58, show_progress=False))
    learned = json.loads(learner.to_str())["model"]
    specials = ["<unk>", "<s>", "</s>"]
    tokens = [*specials, *(f"<0x{byte:02X}>" for byte in range(256)), *learned["vocab"]]
    vocab, merges = {token: index for index, token in enumerate(tokens)}, list(map(tuple, learned["merges"]))
    tokenizer = Tokenizer(models.BPE(vocab, merges, unk_token="<unk>", byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    tokenizer.decoder = decoders.Sequence(steps)
    tokenizer.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 1)])
    tokenizer.add_special_tokens(specials)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>", chat_template=INST)


def seed_weights(model):
    """Each group of 32 has 16 evenly spaced levels, with both ends in use, so that 4 bits hold it exactly."""
    for name, weight in model.named_parameters():
        if weight.dim() == 1:
            weight.data = (torch.randint(-8, 8, weight.shape) / 32) + ("norm" in name)
            continue
        levels = torch.randint(-8, 8, (weight.numel() // 32, 32))
        rows, lowest = torch.arange(len(levels)), torch.randint(32, (len(levels),))
        levels[rows, lowest], levels[rows, (lowest + 1) % 32] = -8, 7
        weight.data = (levels / 2 ** torch.randint(4, 6, (len(levels), 1))).reshape(weight.shape)


def write_model(name, model_type, tokenizer, dtype, max_shard_size="1GB", **options):
    torch.manual_seed(0)
    sizes = {"vocab_size": 320, "hidden_size": 32, "intermediate_size": 64, "max_position_embeddings": 512}
    layout = {"num_hidden_layers": 1, "num_attention_heads": 4, "num_key_value_heads": 2, "tie_word_embeddings": True}
    ids = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(model_type, **sizes | layout | ids | options))
    seed_weights(model)
    folder = FIXTURES / name
    model.to(dtype).save_pretrained(folder, max_shard_size=max_shard_size)
    tokenizer.save_pretrained(folder)
    Tokenizer.from_file(str(folder / "tokenizer.json")).save(str(folder / "tokenizer.json"), pretty=False)
    return {"name": name, "turns": list(greedy_chat(folder, REPLY_TOKENS, MESSAGES))}


shutil.rmtree(FIXTURES, ignore_errors=True)
qwen_tokenizer = byte_level_tokenizer(LLAMA3_SPLIT.replace("{1,3}", ""))
llama3_rope = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "original_max_position_embeddings": 64}
records = [
    write_model(
        "llama3",
        "llama",
        byte_level_tokenizer(),
        torch.bfloat16,
        max_shard_size="40KB",
        num_hidden_layers=2,
        tie_word_embeddings=False,
        attention_bias=True,
        mlp_bias=True,
        rope_parameters=llama3_rope | {"low_freq_factor": 1.0, "high_freq_factor": 4.0},
    ),
    write_model(
        "llama2",
        "llama",
        sentencepiece_tokenizer(),
        torch.float16,
        num_key_value_heads=4,
        rope_parameters={"rope_type": "linear", "rope_theta": 10000.0, "factor": 2.0},
    ),
    write_model("mistral", "mistral", byte_level_tokenizer(), torch.float32, sliding_window=20),
    write_model("qwen2", "qwen2", qwen_tokenizer, torch.bfloat16, num_key_value_heads=1),
    write_model("qwen3", "qwen3", qwen_tokenizer, torch.bfloat16, head_dim=16),
]
lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in records)
(FIXTURES / "replies.jsonl").write_text("".join(lines))
