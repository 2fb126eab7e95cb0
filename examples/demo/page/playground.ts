import type { Shader } from '../engine/shaders.js';
import type { Job } from './activity.js';
import { DEVICE_NAMES, devices } from './devices.js';
import { element } from './dom.js';
import { Engine } from './engine.js';
import { Panel } from './panel.js';

/** Each language, with the start of a shader's own code, after the helper functions that all shaders share. */
const LANGUAGES = {
  webgl: { name: 'GLSL', endOfPrelude: /^(V evaluate|void main)\(/m },
  webgpu: { name: 'WGSL', endOfPrelude: /^fn (evaluate|run)\(/m },
};

function shaderListing({ device, source }: Shader, index: number, all: Shader[]): HTMLDetailsElement {
  const { name, endOfPrelude } = LANGUAGES[device];
  const start = Math.max(0, source.search(endOfPrelude));
  const heart = element('mark', source.slice(start));
  const listing = Object.assign(element('pre', source.slice(0, start), heart), { tabIndex: 0 });
  const title = `Shader ${index + 1} of ${all.length}, ${source.split('\n').length} lines of ${name}`;
  const details = element('details', element('summary', title), listing);
  details.addEventListener('toggle', () => listing.scrollTo({ top: heart.offsetTop - 2 }));
  return Object.assign(details, { name: 'shader', open: index === 0 });
}

/** Sets up the panel that evaluates an expression and shows its shaders. */
export function setUpPlayground(): void {
  const [panel, engine] = [new Panel('playground'), new Engine('playground')];
  const input = panel.find<HTMLInputElement>('.expression');
  const [result, shaders] = [panel.find('.result'), panel.find('.shaders')];
  let source = '';

  async function run(job: Job): Promise<string> {
    const on = panel.followDevice();
    const gpu = on === 'cpu' ? (devices().at(-1) ?? on) : on;
    for (const output of [result, shaders]) output.replaceChildren();
    if (!engine.holds('playground')) await engine.load(job, ['playground'], (playground) => playground.load());
    const evaluation = await engine.call(job, (playground) => playground.evaluate(source, on, gpu));
    const place = evaluation.ranOn.map((each) => DEVICE_NAMES[each]).join(' + ');
    result.textContent = evaluation.text;
    shaders.replaceChildren(...evaluation.shaders.map(shaderListing));
    panel.showTiming(place, evaluation.ms);
    if (evaluation.ranOn.includes(on)) return `Ran on ${place}.`;
    return `Nothing ran on ${DEVICE_NAMES[on]}. A view needs no shader, and a new tensor is on the CPU unless you pass { device }.`;
  }

  function submit(): void {
    if (input.value !== source) panel.clearTimings();
    source = input.value;
    panel.start(run);
  }

  panel.onSubmit(submit);
  panel.onClick('.samples button', (sample) => {
    input.value = sample.textContent;
    submit();
  });
}
