// Evaluates the visitor's expression.
import { inspect } from 'node-inspect-extracted';
import * as tw from 'tensorweft';
import { Problem } from '../status.js';
import { report, start } from './runtime.js';
import { type Shader, takeShaders, watchShaders } from './shaders.js';

export interface Evaluation {
  text: string;
  ms: number;
  /** Where the work was really done. A tensor made with no `device` is on the CPU, whatever the switch says. */
  ranOn: tw.Device[];
  shaders: Shader[];
}

/** `eval` gives the value of the last statement, so several are allowed. */
const run = new Function('tw', 'F', 'device', 'x', 'y', 'source', 'return eval(source)');

/** As Node.js prints values, which for a tensor is as PyTorch does. */
const print = (value: unknown): string =>
  typeof value === 'string' ? value : inspect(value, { depth: 6, breakLength: 72 });

export async function load(): Promise<void> {
  watchShaders();
  // The library only warns of `x + y`, since a program may be building a message. Here it is always a slip.
  Object.defineProperty(tw.Tensor.prototype, Symbol.toPrimitive, {
    value(this: tw.Tensor, hint: string) {
      if (hint === 'string') return this.toString();
      throw new Problem("JavaScript's operators do not work on tensors. Write x.add(y), x.mul(2) or x.lt(y).");
    },
  });
  await start('cpu');
}

async function evaluateOn(device: tw.Device, source: string): Promise<Evaluation> {
  await start(device);
  const [x, y, marker] = tw.scope(() =>
    [tw.linspace(-2.5, 3, 12).view(3, 4), tw.arange(1, 13).float().view(3, 4), tw.zeros(1)].map((each) =>
      each.to(device),
    ),
  );
  // A GPU works in order, so this waits for all that came before.
  const finish = () => marker.read();
  let results: unknown[] = [];
  try {
    await finish();
    takeShaders();
    const [onCpu, began] = [tw.memory().cpu.tensors, performance.now()];
    let usedCpu = false;
    results = tw.scope(() => {
      const value = run(tw, tw.nn.functional, device, x, y, source);
      usedCpu = tw.memory().cpu.tensors > onCpu;
      return [value];
    });
    const value = await results[0];
    const returned = performance.now();
    await finish();
    const shaders = takeShaders();
    const ms = (shaders.length > 0 ? performance.now() : returned) - began;
    const gpus = new Set(shaders.map((shader) => shader.device));
    const ranOn: tw.Device[] = usedCpu || gpus.size === 0 ? ['cpu', ...gpus] : [...gpus];
    return { text: print(value), ms, ranOn, shaders };
  } finally {
    // `carry` frees the tensors anywhere in a state that is replaced.
    tw.carry<unknown>([x, y, marker, results], () => null);
  }
}

/** The value of `source` on `device`, with the shaders that it uses on `gpu`. */
export async function evaluate(source: string, device: tw.Device, gpu: tw.Device): Promise<Evaluation> {
  report({ state: 'running', message: 'Running…' });
  // A second run has no shaders to compile, so that is the one to time.
  const evaluation = await evaluateOn(device, source)
    .then(() => evaluateOn(device, source))
    .catch((error) => {
      // The visitor is the programmer here.
      throw new Problem(error instanceof Error ? error.message : `It threw ${print(error)}.`);
    });
  if (gpu === device) return evaluation;
  // This fails if the expression needs something that the GPU lacks, such as float64.
  const { shaders } = await evaluateOn(gpu, source).catch(() => evaluation);
  return { ...evaluation, shaders };
}
