// Memory and download size. Run as a program, this is the process whose memory is measured.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import * as tw from 'tensorweft';
import { binaryOptions } from './binary.js';
import { inFreshProcess } from './fresh-process.js';
import { checkValues } from './harness.js';
import { MODELS, PEER, RUNTIMES } from './models.js';
import { nodeSetting } from './node-setting.js';

const thisFile = fileURLToPath(import.meta.url);
const MAX_DOWNLOAD_KB = 1000;

export async function* footprint() {
  const { binary } = tw.info();
  /** @type {Record<string, { megabytes: number, output: number[] }>} */
  const runs = {};
  for (const name of Object.keys(RUNTIMES)) runs[name] = JSON.parse(await inFreshProcess(thisFile, name, binary));
  checkValues('ResNet-18', runs.Tensorweft.output, runs[PEER].output);
  for (const [name, { megabytes }] of Object.entries(runs)) {
    const limit = name === PEER ? undefined : Math.round(runs[PEER].megabytes);
    yield { work: `Peak memory with ResNet-18, ${name}`, amount: megabytes, unit: 'MB', limit };
  }

  const files = ['browser/index.js', `wasm/${binary}.wasm`].map((path) =>
    readFileSync(new URL(`../dist/${path}`, import.meta.url)),
  );
  const size = files.reduce((sum, bytes) => sum + gzipSync(bytes, { level: 9 }).length / 1000, 0);
  yield { work: "The core's script and one binary, gzipped", amount: size, unit: 'KB', limit: MAX_DOWNLOAD_KB };
}

if (process.argv[1] === thisFile) {
  const [name, binary] = process.argv.slice(2);
  const setting = nodeSetting(1);
  if (name === 'Tensorweft') await tw.init(binaryOptions(binary));
  const sample = MODELS.resnet18.sample();
  const runner = await RUNTIMES[name](await setting.readFile('resnet18.onnx'), setting, sample);
  for (let i = 0; i < 9; i++) await runner.infer(sample);
  const output = [...(await runner.infer(sample))];
  console.log(JSON.stringify({ megabytes: process.resourceUsage().maxRSS / 1000, output }));
}
