// Loads a visitor's ONNX model, and profiles it on made-up inputs.
import * as tw from 'tensorweft';
import { loadOnnx, type OnnxModel, type ValueInfo } from 'tensorweft/onnx';
import { explaining, report, reportLoading, start } from './runtime.js';

export interface Signature {
  /** The inputs that must be given. */
  inputs: ValueInfo[];
  outputs: readonly ValueInfo[];
}

export interface OnnxRun {
  ms: number;
  commands: tw.Profile['commands'];
  /** The shape of each output that is a tensor. */
  shapes: (number[] | null)[];
}

let model: OnnxModel;

const requiredInputs = () => model.inputs.filter(({ optional }) => !optional);

function whyNotLoaded(name: string, { code, message }: Error & { code?: string }): string {
  const missing = /keeps weights in '(.*)';/.exec(message)?.[1];
  if (missing) return `${name} keeps its weights in ${missing}. Choose both files together.`;
  if (code === 'UNSUPPORTED') return `${name} needs something that Tensorweft lacks on this device.`;
  if (code === 'LIMIT_EXCEEDED') return `${name} is too large for this device.`;
  return `${name} is not an ONNX model, or its files are damaged.`;
}

/** Loads the model among `files`. The others are its external data. */
export async function load(files: File[], device: tw.Device): Promise<Signature> {
  const main = files.find(({ name }) => /\.onnx$/i.test(name)) ?? files[0];
  const externalData = Object.fromEntries(files.filter((file) => file !== main).map((file) => [file.name, file]));
  const show = reportLoading(`Reading ${main.name}…`);
  show();
  await start(device);
  model = await explaining(
    (error) => whyNotLoaded(main.name, error),
    () =>
      loadOnnx(main, { device, externalData, onProgress: ({ loaded, total }) => show(loaded / (total || Infinity)) }),
  );
  return { inputs: requiredInputs(), outputs: model.outputs };
}

function madeUp({ kind, dtype }: ValueInfo, shape: number[]) {
  if (kind === 'map') return new Map<string, number>();
  if (kind === 'strings') return { shape, data: Array<string>(shape.reduce((a, b) => a * b, 1)).fill('text') };
  const type = dtype ?? 'float32';
  // Ones are valid both as token ids and as masks.
  const value = (type.includes('float') ? tw.rand(shape) : tw.ones(shape)).to(type);
  return kind === 'sequence' ? [value] : value;
}

const tensorsIn = (values: object) => Object.values(values).flatMap((each) => [each].flat().filter(isTensor));
const isTensor = (value: unknown) => value instanceof tw.Tensor;

async function measure(feeds: Parameters<OnnxModel['run']>[0]): Promise<OnnxRun> {
  async function runToEnd() {
    const results = await model.runAsync<Record<string, unknown>>(feeds);
    const shapes = model.outputs.map(({ name }) => (isTensor(results[name]) ? results[name].shape : null));
    await Promise.all(tensorsIn(results).map((tensor) => tensor.read().finally(() => tensor.dispose())));
    return shapes;
  }
  report({ state: 'running', message: 'Compiling the model…' });
  await model.warmup(feeds);
  await runToEnd();
  report({ state: 'running', message: 'Timing a run…' });
  const began = performance.now();
  const shapes = await runToEnd();
  const ms = performance.now() - began;
  report({ state: 'running', message: 'Profiling a run…' });
  return { ms, shapes, commands: tw.profile(() => tw.scope(() => void model.run(feeds))).commands };
}

/** Times and profiles the model, on required inputs of these shapes. */
export function run(shapes: number[][]): Promise<OnnxRun> {
  return explaining('The model cannot run on made-up inputs of these shapes. Try others.', () => {
    const entries = () => requiredInputs().map((input, index) => [input.name, madeUp(input, shapes[index])] as const);
    const feeds = Object.fromEntries(tw.scope(entries));
    return measure(feeds).finally(() => {
      for (const tensor of tensorsIn(feeds)) tensor.dispose();
    });
  });
}
