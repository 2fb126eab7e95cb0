// GGUF files of the chat example's model. They are made on first use, and cached.
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { downloadDefaultModel } from '../../examples/chat/load.js';
import { cache, run } from '../../scripts/lib/shell.js';
import { ggufPython, llamaCpp } from '../../scripts/lib/toolchain.js';

/**
 * The path of SmolLM2 with its weights as published, or as llama.cpp quantises them.
 * @param {string} type `BF16`, or a type that `llama-quantize` takes.
 * @returns {Promise<string>}
 */
export async function smolLmGguf(type) {
  const path = join(cache, 'gguf-models', `smollm2-${type}.gguf`);
  if (existsSync(path)) return path;
  mkdirSync(dirname(path), { recursive: true });
  const partial = `${path}.partial`;
  if (type === 'BF16') {
    run(await ggufPython(), ['-B', 'test/oracle/folder_to_gguf.py', await downloadDefaultModel(), type, partial]);
  } else {
    run(await llamaCpp('llama-quantize'), [await smolLmGguf('BF16'), partial, type], { stdio: 'ignore' });
  }
  renameSync(partial, path);
  return path;
}
