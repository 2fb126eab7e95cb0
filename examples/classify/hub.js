import { readFile } from 'node:fs/promises';
import { hubFile } from '../lib/hub.js';

export const downloadWeights = () => hubFile('timm/resnet18.a1_in1k', 'model.safetensors');

/**
 * The names of ImageNet's classes. timm's repository lacks them, so they come from another model's configuration.
 * @returns {Promise<Record<number, string>>}
 */
export async function downloadLabels() {
  return JSON.parse(await readFile(await hubFile('microsoft/resnet-50', 'config.json'), 'utf8')).id2label;
}
