// Memory and download size. Run as a program, this is the process whose memory is measured.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import * as tw from 'tensorweft';
import { inFreshProcess } from './fresh-process.js';
import { MODELS, RUNTIMES } from './models.js';
import { nodeSetting } from './node-setting.js';

const thisFile = fileURLToPath(import.meta.url);
const MAX_DOWNLOAD_KB = 700;

export async function* footprint() {
  const { binary } = tw.info();
  const peaks = [];
  for (const name of Object.keys(RUNTIMES)) peaks.push([name, Number(await inFreshProcess(thisFile, name, binary))]);
  yield {
    work: 'peak memory, ResNet-18',
    ms: Object.fromEntries(peaks),
    unit: 'MB',
    ratio: +peaks[1][1] / +peaks[0][1],
    target: 1,
  };

  const files = ['browser/index.js', `wasm/${binary}.wasm`].map((path) =>
    readFileSync(new URL(`../dist/${path}`, import.meta.url)),
  );
  const size = files.reduce((sum, bytes) => sum + gzipSync(bytes, { level: 9 }).length / 1000, 0);
  yield {
    work: 'download, gzipped',
    ms: { Tensorweft: size, limit: MAX_DOWNLOAD_KB },
    unit: 'KB',
    ratio: MAX_DOWNLOAD_KB / size,
    target: 1,
  };
}

if (process.argv[1] === thisFile) {
  const [name, binary] = process.argv.slice(2);
  const setting = nodeSetting(1);
  if (name === 'Tensorweft')
    await tw.init({ threads: 1, wasm: new URL(`../dist/wasm/${binary}.wasm`, import.meta.url) });
  const sample = MODELS.resnet18.sample();
  const runner = await RUNTIMES[name](await setting.readFile('resnet18.onnx'), setting, sample);
  for (let i = 0; i < 10; i++) await runner.infer(sample);
  console.log(process.resourceUsage().maxRSS / 1000);
}
