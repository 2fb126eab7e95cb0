// npm run conformance [-- cpu | webgl | webgpu [op...]]: runs PyTorch's own operator samples, and fails unless exactly those
// listed in test/conformance/pytorch-failures.json differ.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openGpuPage } from './lib/gpu-page.js';
import { matchesKnownFailures } from './lib/known-failures.js';
import { buildPackage } from './lib/package.js';
import { cache, fail, root, run, stage } from './lib/shell.js';
import { pytorch } from './lib/toolchain.js';

const KNOWN_FAILURES = join(root, 'test', 'conformance', 'pytorch-failures.json');
const ORACLE = ['test/oracle/op_db.py', 'test/oracle/encoding.py', 'test/oracle/invariants.py'];
const JUDGE = 'test/support/op-db.js';
/** How many samples go to the page in one message. */
const BATCH = 200;

/** @typedef {Record<string, string | null>} Problems For each sample's name: how its result differs, if it does. */

const [chosenDevice, ...chosenOps] = process.argv.slice(2);
await buildPackage();
const tw = await import('tensorweft');
const { judge, opNames } = await import(join(root, JUDGE));

/**
 * PyTorch's samples of these ops with its results, one line of JSON each. They are cached by all that they depend on.
 * @param {string[]} ops
 */
async function samplesOf(ops) {
  const python = await pytorch();
  const input = JSON.stringify(ops);
  const sources = ORACLE.map((file) => readFileSync(join(root, file), 'utf8'));
  const key = createHash('sha256').update([python, input, ...sources].join('\n'));
  const file = join(cache, 'op-db', `${key.digest('hex').slice(0, 16)}.jsonl`);
  if (!existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true });
    const unfinished = `${file}.${process.pid}`;
    const env = { ...process.env, PYTHONHASHSEED: '0' };
    run(python, ['-B', '-W', 'ignore', ORACLE[0], unfinished], { env, input, stdio: ['pipe', 'inherit', 'inherit'] });
    renameSync(unfinished, file);
  }
  return readFileSync(file, 'utf8').split('\n').filter(Boolean);
}

/** @type {(samples: string[], device: string) => Promise<Problems>} */
async function judgeOnGpu(samples, device) {
  const { page, close } = await openGpuPage(device);
  const problems = {};
  for (let start = 0; start < samples.length; start += BATCH) {
    const some = samples.slice(start, start + BATCH);
    Object.assign(
      problems,
      await page.evaluate(`import('/${JUDGE}').then(({ judge }) => judge(tw, [${some}], '${device}'))`),
    );
  }
  await close();
  return problems;
}

/** @type {Record<string, (samples: string[]) => Promise<Problems>>} */
const RUNNERS = {
  async cpu(samples) {
    // Relaxed SIMD rounds differently from one processor to the next, and Node.js 20 lacks it.
    await tw.init({ threads: 1, wasm: readFileSync(join(root, 'dist', 'wasm', 'simd.wasm')) });
    return Object.assign({}, ...samples.map((line) => judge(tw, [JSON.parse(line)], 'cpu')));
  },

  webgl: (samples) => judgeOnGpu(samples, 'webgl'),
  webgpu: (samples) => judgeOnGpu(samples, 'webgpu'),
};

if (chosenDevice && !Object.hasOwn(RUNNERS, chosenDevice))
  fail(`The device must be cpu, webgl or webgpu, not ${chosenDevice}.`);
const partial = chosenOps.length > 0;
const samples = (await stage("Making PyTorch's samples", () => samplesOf(opNames(tw)))).filter(
  (line) => !partial || chosenOps.includes(JSON.parse(line).op),
);
for (const device of chosenDevice ? [chosenDevice] : Object.keys(RUNNERS)) {
  const problems = await stage(`PyTorch's samples on ${device}`, () => RUNNERS[device](samples));
  if (!matchesKnownFailures(KNOWN_FAILURES, device, problems, { partial })) process.exitCode = 1;
}
