"""Prints transformers' greedy replies, computed in float32, as JSON: llama.py FOLDER COUNT MESSAGE..."""

import json
import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


def greedy_chat(folder, count, messages):
    """One conversation, with a record of each turn."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    history = []
    for message in messages:
        history.append({"role": "user", "content": message})
        inputs = tokenizer.apply_chat_template(history, add_generation_prompt=True, return_tensors="pt")
        prompt = inputs["input_ids"][0].tolist()
        output = model.generate(
            **inputs, max_new_tokens=count, do_sample=False, return_dict_in_generate=True, output_logits=True
        )
        tokens = output.sequences[0, len(prompt) :].tolist()
        text = tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        history.append({"role": "assistant", "content": text})
        logits = [round(logit, 5) for logit in output.logits[0][0, :64].tolist()]
        yield {"message": message, "prompt": prompt, "firstLogits": logits, "tokens": tokens, "text": text}


if __name__ == "__main__":
    folder, count, *messages = sys.argv[1:]
    print(json.dumps(list(greedy_chat(folder, int(count), messages))))
