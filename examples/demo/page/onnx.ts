import type { Remote } from 'comlink';
import type { ValueInfo } from 'tensorweft/onnx';
import type { Models } from '../engine/models-worker.js';
import { bar, device, element, milliseconds, onDeviceChange, Panel } from './widgets.js';

const COMMANDS_SHOWN = 10;

function typeOf({ kind, dtype, shape }: ValueInfo): string {
  const sizes = shape ? ` [${shape.map((size) => size ?? '?').join(', ')}]` : '';
  return `${kind === 'sequence' ? 'sequence of ' : ''}${dtype ?? 'any'}${sizes}`;
}

const row = (value: ValueInfo, last: Node | string) =>
  element('tr', element('td', value.name), element('td', typeOf(value)), element('td', last));

function shapeField(name: string, shape: number[]): HTMLInputElement {
  return Object.assign(element('input'), {
    className: 'shape',
    value: shape.join(', '),
    ariaLabel: `The shape of ${name}`,
  });
}

function parseShape({ value }: HTMLInputElement): number[] {
  if (/[^\d\s,x×[\]()]/.test(value))
    throw new Error(`"${value}" is not a shape. Write whole sizes, such as 1, 3, 224, 224.`);
  return value.match(/\d+/g)?.map(Number) ?? [];
}

/** Sets up the panel that shows and profiles a visitor's ONNX model. */
export function setUpOnnx(models: Remote<Models>): void {
  const panel = new Panel('onnx');
  const form = panel.find('form');
  let outputs: readonly ValueInfo[] = [];

  function showOutputs(shapes: (number[] | null)[]): void {
    panel.find('.outputs tbody').replaceChildren(...outputs.map((each, i) => row(each, shapes[i]?.join(', ') ?? '')));
  }

  async function run(): Promise<void> {
    const on = device();
    showOutputs([]);
    panel.find('.bars').replaceChildren();
    const { ms, shapes, commands } = await models.runOnnx([...form.querySelectorAll('input')].map(parseShape), on);
    const total = commands.reduce((sum, command) => sum + command.ms, 0) || 1;
    const bars = commands.map(({ name, count, ms }) => bar(`${name} × ${count}`, ms / total, milliseconds(ms)));
    panel.find('.bars').replaceChildren(...bars.slice(0, COMMANDS_SHOWN));
    showOutputs(shapes);
    panel.showTiming(on, ms);
  }

  async function open(files: File[]): Promise<void> {
    form.hidden = true;
    panel.clearTimings();
    panel.find('.status').textContent = files.map(({ name }) => name).join(', ');
    const inspection = await models.inspectOnnx(files, device());
    outputs = inspection.outputs;
    const rows = inspection.inputs.map((input) => row(input, shapeField(input.name, input.suggested)));
    panel.find('.inputs tbody').replaceChildren(...rows);
    form.hidden = false;
    await run();
  }

  panel.onFiles((files) => panel.attempt(() => open(files)));
  form.addEventListener('input', () => panel.clearTimings());
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    panel.attempt(run);
  });
  onDeviceChange(() => form.hidden || panel.attempt(run));
}
