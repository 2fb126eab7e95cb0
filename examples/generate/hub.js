import { readFile } from 'node:fs/promises';
import { Tokenizer } from '@huggingface/tokenizers';
import { hubFile } from '../lib/hub.js';

const REPOSITORY = 'distilbert/distilgpt2';

/** @param {string} name */
const downloadJson = async (name) => JSON.parse(await readFile(await hubFile(REPOSITORY, name), 'utf8'));

/** @returns {Promise<import('./gpt2.js').Config>} */
export const downloadConfig = () => downloadJson('config.json');

export const downloadWeights = () => hubFile(REPOSITORY, 'model.safetensors');

export const downloadTokenizer = async () =>
  new Tokenizer(await downloadJson('tokenizer.json'), await downloadJson('tokenizer_config.json'));
