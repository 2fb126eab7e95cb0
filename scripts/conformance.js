// npm run conformance [-- cpu | webgl [op...]]: runs PyTorch's own operator samples, and lists every difference.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildPackage } from './lib/package.js';
import { root, run } from './lib/shell.js';
import { pytorch } from './lib/toolchain.js';

/** @type {Record<string, number>} */
const REQUIRED_SHARE = { cpu: 0.99, webgl: 0.98 };
const JUDGE = '/test/support/op-db.js';
const BATCH = 200;

const [chosenDevice, ...chosenOps] = process.argv.slice(2);
await buildPackage();
const { openPage } = await import('./lib/browser.js');
const { page, close } = await openPage({ gpu: true });
await page.evaluate(
  `Promise.all([import('tensorweft'), import('${JUDGE}')]).then(([tw, db]) => Object.assign(globalThis, { tw, db }).tw.init())`,
);

const samples = join(root, 'build', 'op-db.jsonl');
const names = JSON.stringify(chosenOps.length > 0 ? chosenOps : await page.evaluate('db.opNames(tw)'));
const python = await pytorch();
// PyTorch's samples import this, and conda-forge does not have it.
run(python, ['-m', 'pip', 'install', '--quiet', 'expecttest==0.3.0']);
run(python, ['-B', '-W', 'ignore', 'test/oracle/op_db.py', samples], {
  input: names,
  stdio: ['pipe', 'inherit', 'inherit'],
});
const records = readFileSync(samples, 'utf8').trim().split('\n');

for (const device of chosenDevice ? [chosenDevice] : Object.keys(REQUIRED_SHARE)) {
  let [total, differing] = [0, 0];
  for (let start = 0; start < records.length; start += BATCH) {
    /** @type {{ count: number, differences: Record<string, string>[] }} */
    const { count, differences } = await page.evaluate(
      `db.judge(tw, [${records.slice(start, start + BATCH)}], ${JSON.stringify(device)})`,
    );
    for (const { op, call, problem } of differences) console.log(`${device} ${op} ${call}: ${problem}`);
    total += count;
    differing += differences.length;
  }
  console.log(`${device}: ${total - differing} of ${total} samples agree`);
  if (!(1 - differing / total >= REQUIRED_SHARE[device])) process.exitCode = 1;
}
await close();
