// Builds the demo page into static files, which work from any folder of any host.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as tw from 'tensorweft';
import { saveNpz } from 'tensorweft/io';
import { build } from 'vite';
import { loadDigits } from '../../examples/mnist/digits.js';
import { opRecords } from '../../test/support/fixtures.js';
import { fitsOnGpu } from '../../test/support/op-cases.js';
import { writeDocPages } from './doc-pages.js';
import { root, run } from './shell.js';

/** Enough to reach 97%, in a download of 2 MB. */
const [TRAINING_DIGITS, TEST_DIGITS] = [12_000, 1000];
/** Most cases compile shaders of their own, and a visitor will not wait for the whole table. */
const CHECKED_CASES = 300;

/** @param {string} path */
async function writeDigits(path) {
  await tw.init({ threads: 1 });
  const [training, test] = [loadDigits('train'), loadDigits('t10k')];
  const arrays = {
    images: training.images.at(`:${TRAINING_DIGITS}`, 0),
    labels: training.labels.at(`:${TRAINING_DIGITS}`),
    testImages: test.images.at(`:${TEST_DIGITS}`, 0),
    testLabels: test.labels.at(`:${TEST_DIGITS}`),
  };
  await saveNpz(arrays, { path, compressed: true });
}

/** Cases from evenly along the op table, of those that have elements and that every device can run. */
function casesToCheck() {
  const candidates = opRecords.filter(
    (record) =>
      fitsOnGpu(record, Object.keys(record.dtypes)[0]) &&
      !/"data":\[\]/.test(JSON.stringify([record.args, record.outputs])),
  );
  return Array.from(
    { length: CHECKED_CASES },
    (_, index) => candidates[Math.floor((index * candidates.length) / CHECKED_CASES)],
  );
}

/** @param {string} outDir */
export async function buildDemo(outDir) {
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  await build({
    root: join(root, 'examples', 'demo'),
    base: './',
    logLevel: 'warn',
    define: { 'import.meta.env.VERSION': JSON.stringify(version) },
    worker: { format: 'es' },
    // Printed modules show their classes' names. The one large chunk is an embedded binary that is never fetched.
    build: {
      outDir,
      emptyOutDir: true,
      minify: false,
      chunkSizeWarningLimit: 4000,
      rolldownOptions: { checks: { bundlerTimings: false } },
    },
  });
  await writeDigits(join(outDir, 'digits.npz'));
  writeFileSync(join(outDir, 'cases.json'), JSON.stringify(casesToCheck()));
  writeDocPages(join(outDir, 'docs'));
  // The page tells its visitors to install this.
  run('npm', ['pack', '--ignore-scripts', '--loglevel=error', '--pack-destination', outDir], {
    cwd: root,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}
