import { readFile } from 'node:fs/promises';
import { hubFile } from '../lib/hub.js';

export const downloadWeights = () => hubFile('timm/resnet18.a1_in1k', 'model.safetensors');

/**
 * The names of ImageNet's classes, which timm's repository lacks and this one's configuration lists.
 * @returns {Promise<Record<number, string>>}
 */
export async function downloadLabels() {
  return JSON.parse(await readFile(await hubFile('microsoft/resnet-50', 'config.json'), 'utf8')).id2label;
}
