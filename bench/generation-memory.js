// The peak memory of loading SmolLM2 from ONNX and generating. Run as a program, this is the process that is measured.
import '../examples/chat/small-heap.js';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as tw from 'tensorweft';
import { binaryOptions } from './binary.js';
import { inFreshProcess } from './fresh-process.js';
import { Generation, ourSession } from './onnx-sessions.js';

const thisFile = fileURLToPath(import.meta.url);
const [PROMPT, TOKENS] = [32, 200];

/** @type {import('./harness.js').Suite} */
export async function* generationMemory() {
  const { SMOLLM2_FILES } = await import('./changing-shapes.js');
  for (const [work, folder] of SMOLLM2_FILES) {
    const path = join(await folder(), 'model.onnx');
    const peak = Number(await inFreshProcess(thisFile, tw.info().binary, path));
    const file = statSync(path).size / 1e6;
    yield { work, amount: peak, unit: 'MB', limit: Math.round(1.2 * file + 120), note: `file: ${Math.round(file)} MB` };
  }
}

if (process.argv[1] === thisFile) {
  const [binary, path] = process.argv.slice(2);
  await tw.init(binaryOptions(binary));
  const generation = new Generation(await ourSession(path, { shareOutputs: true }));
  await generation.step(PROMPT);
  await generation.steps(TOKENS - 1);
  generation.check();
  console.log((1024 * process.resourceUsage().maxRSS) / 1e6);
}
