"""Prints transformers' greedy continuations as JSON: gpt2.py FOLDER COUNT PROMPT..."""

import json
import sys

from transformers import AutoModelForCausalLM, AutoTokenizer

folder, count, *prompts = sys.argv[1:]
tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForCausalLM.from_pretrained(folder)


def continuation(prompt):
    inputs = tokenizer(prompt, return_tensors="pt")
    [tokens] = model.generate(**inputs, max_new_tokens=int(count), do_sample=False)
    text = tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
    return {"prompt": inputs.input_ids[0].tolist(), "tokens": tokens.tolist(), "text": text}


print(json.dumps([continuation(prompt) for prompt in prompts]))
