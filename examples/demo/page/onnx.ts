import type { ValueInfo } from 'tensorweft/onnx';
import type { Signature } from '../engine/onnx.js';
import type { Job } from './activity.js';
import { DEVICE_NAMES } from './devices.js';
import { bar, element, milliseconds } from './dom.js';
import { Engine } from './engine.js';
import { Panel } from './panel.js';
import { parseShape, suggestShape } from './shapes.js';

const COMMANDS_SHOWN = 10;

function typeOf({ kind, dtype, shape }: ValueInfo): string {
  const sizes = shape ? ` [${shape.map((size) => size ?? '?').join(', ')}]` : '';
  return `${kind === 'sequence' ? 'sequence of ' : ''}${dtype ?? kind}${sizes}`;
}

const row = (value: ValueInfo, last: Node | string) =>
  element('tr', element('td', value.name), element('td', typeOf(value)), element('td', last));

function inputRow(input: ValueInfo): HTMLElement {
  const field = { className: 'shape', value: suggestShape(input).join(', '), ariaLabel: `The shape of ${input.name}` };
  return row(input, Object.assign(element('input'), field));
}

/** Sets up the panel that shows and profiles a visitor's ONNX model. */
export function setUpOnnx(): void {
  const [panel, engine] = [new Panel('onnx'), new Engine('onnx')];
  const form = panel.find('form');
  let files: File[] = [];
  let signature: Signature | undefined;

  function showResults(shapes: (number[] | null)[], bars: HTMLElement[]): void {
    const rows = signature?.outputs.map((output, index) => row(output, shapes[index]?.join(', ') ?? ''));
    panel.find('.outputs tbody').replaceChildren(...(rows ?? []));
    panel.find('.bars').replaceChildren(...bars);
  }

  async function run(job: Job): Promise<string> {
    const on = panel.followDevice();
    showResults([], []);
    if (!engine.holds(files, on)) {
      const loaded = await engine.load(job, [files, on], (onnx) => onnx.load(files, on));
      // Loading the same model again leaves the visitor's shapes alone.
      if (!signature) panel.find('.inputs tbody').replaceChildren(...loaded.inputs.map(inputRow));
      [signature, form.hidden] = [loaded, false];
      showResults([], []);
    }
    const tried = [...form.querySelectorAll('input')].map(({ value }) => parseShape(value));
    const { ms, shapes, commands } = await engine.call(job, (onnx) => onnx.run(tried));
    const total = commands.reduce((sum, command) => sum + command.ms, 0) || 1;
    const bars = commands.map(({ name, count, ms }) => bar(`${name} × ${count}`, ms / total, milliseconds(ms)));
    showResults(shapes, bars.slice(0, COMMANDS_SHOWN));
    panel.showTiming(DEVICE_NAMES[on], ms);
    return `Profiled ${files.map(({ name }) => name).join(' with ')}.`;
  }

  panel.onFiles((chosen) => {
    [files, signature, form.hidden] = [chosen, undefined, true];
    panel.find<HTMLButtonElement>('.start').disabled = false;
    panel.clearTimings();
    panel.start(run);
  });
  panel.onSubmit(() => panel.start(run));
  form.addEventListener('input', () => panel.clearTimings());
}
