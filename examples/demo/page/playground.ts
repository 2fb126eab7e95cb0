import { wrap } from 'comlink';
import type { Playground } from '../engine/playground-worker.js';
import { device, element, onDeviceChange, Panel } from './widgets.js';

/** Matches the start of a shader's own code, after the helper functions that all shaders share. */
const END_OF_PRELUDE = /^(V evaluate|void main)\(/m;

function startEngine() {
  const worker = new Worker(new URL('../engine/playground-worker.ts', import.meta.url), { type: 'module' });
  return { worker, remote: wrap<Playground>(worker) };
}

function shaderListing(source: string, index: number, all: string[]): HTMLDetailsElement {
  const start = Math.max(0, source.search(END_OF_PRELUDE));
  const heart = element('mark', source.slice(start));
  const listing = element('pre', source.slice(0, start), heart);
  const summary = element(
    'summary',
    `Shader ${index + 1} of ${all.length}, ${source.split('\n').length} lines of GLSL`,
  );
  const details = Object.assign(element('details', summary, listing), { name: 'shader', open: index === 0 });
  details.addEventListener('toggle', () => listing.scrollTo({ top: heart.offsetTop - 2 }));
  return details;
}

/** Sets up the panel that evaluates an expression and shows its shaders. */
export function setUpPlayground(): void {
  const panel = new Panel('playground');
  const [input, stop] = [panel.find<HTMLInputElement>('input'), panel.find('.stop')];
  const [result, shaders] = [panel.find('.result'), panel.find('.shaders')];
  let engine: ReturnType<typeof startEngine> | undefined;
  let lastSource: string | undefined;

  const untilStopped = () =>
    new Promise<never>((_resolve, reject) => {
      stop.onclick = () => {
        engine?.worker.terminate();
        engine = undefined;
        reject(new Error('Stopped.'));
      };
    });

  async function run(): Promise<void> {
    const on = device();
    if (input.value !== lastSource) panel.clearTimings();
    lastSource = input.value;
    engine ??= startEngine();
    for (const output of [result, shaders]) output.replaceChildren();
    stop.hidden = false;
    const evaluation = await Promise.race([engine.remote.evaluate(lastSource, on), untilStopped()]).finally(() => {
      stop.hidden = true;
    });
    result.textContent = evaluation.text;
    shaders.replaceChildren(...evaluation.shaders.map(shaderListing));
    panel.showTiming(on, evaluation.ms);
  }

  panel.find('form').addEventListener('submit', (event) => {
    event.preventDefault();
    panel.attempt(run);
  });
  for (const sample of panel.find('.samples').children) {
    sample.addEventListener('click', () => {
      input.value = sample.textContent;
      panel.attempt(run);
    });
  }
  onDeviceChange(() => lastSource === undefined || panel.attempt(run));
}
