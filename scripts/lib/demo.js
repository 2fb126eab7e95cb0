// Builds the demo page into static files, which work from any folder of any host.
import { join } from 'node:path';
import * as tw from 'tensorweft';
import { saveNpz } from 'tensorweft/io';
import { build } from 'vite';
import { loadDigits } from '../../examples/mnist/digits.js';
import { root } from './shell.js';

/** Enough to reach 97%, in a download of 2 MB. */
const [TRAINING_DIGITS, TEST_DIGITS] = [12_000, 1000];

/** @param {string} outDir */
export async function buildDemo(outDir) {
  await build({
    root: join(root, 'examples', 'demo'),
    base: './',
    logLevel: 'warn',
    worker: { format: 'es' },
    // Printed modules show their classes' names. The one large chunk is an embedded binary that is never fetched.
    build: { outDir, emptyOutDir: true, minify: false, chunkSizeWarningLimit: 4000 },
  });

  await tw.init({ threads: 1 });
  const [training, test] = [loadDigits('train'), loadDigits('t10k')];
  const arrays = {
    images: training.images.at(`:${TRAINING_DIGITS}`, 0),
    labels: training.labels.at(`:${TRAINING_DIGITS}`),
    testImages: test.images.at(`:${TEST_DIGITS}`, 0),
    testLabels: test.labels.at(`:${TEST_DIGITS}`),
  };
  await saveNpz(arrays, { path: join(outDir, 'digits.npz'), compressed: true });
}
