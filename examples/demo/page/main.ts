import { wrap } from 'comlink';
import type { Models } from '../engine/models-worker.js';
import { setUpDigits } from './digits.js';
import { setUpOnnx } from './onnx.js';
import { setUpPhoto } from './photo.js';
import { setUpPlayground } from './playground.js';

const runtime = document.querySelector('#runtime') as HTMLElement;
const worker = new Worker(new URL('../engine/models-worker.ts', import.meta.url), { type: 'module' });
const models = wrap<Models>(worker);

function fail({ message = 'its script did not load' }: { message?: string }): void {
  Object.assign(runtime, { className: 'error', textContent: `Tensorweft could not start: ${message}` });
}

async function start(): Promise<void> {
  const { binary, threads, threadsLimitedBy, devices } = await models.start();
  const hasGpu = devices.includes('webgl');
  (document.querySelector('[value=webgl]') as HTMLInputElement).disabled = !hasGpu;
  const reason = threadsLimitedBy ? `, because ${threadsLimitedBy}` : '';
  const gpu = hasGpu ? '' : ' This browser offers no WebGL 2.';
  runtime.textContent = `The CPU runs ${binary}.wasm on ${threads} thread${threads > 1 ? 's' : ''}${reason}.${gpu}`;

  for (const setUp of [setUpDigits, setUpPhoto, setUpOnnx, setUpPlayground]) setUp(models);
  for (const section of document.querySelectorAll('section')) section.inert = false;
}

worker.addEventListener('error', fail);
// A file dropped beside its panel would otherwise replace the page.
for (const type of ['dragover', 'drop']) addEventListener(type, (event) => event.preventDefault());
start().catch(fail);
