// A run of steps whose shapes all follow from its inputs' shapes and literals, so that it can be compiled.
import { type CompiledFunction, compile, enableGrad, isGradEnabled, Tensor } from '../index.js';
import { type Id, OMITTED } from './graph.js';
import { type Frame, releaseAll, type Stage, type Step } from './step.js';
import { HOST, Literal, share, type Value } from './values.js';
import type { Weights } from './weights.js';

/**
 * A key is compiled when it recurs among this many, and this many stay compiled. A decoder's keys recur only from one
 * text to the next, which is too seldom to count.
 */
const KEYS_KEPT = 8;

type Compiled = CompiledFunction<[Frame], Frame>;

function keyOf(value: Value | undefined): string {
  if (Array.isArray(value)) return `(${value.map(keyOf)})`;
  return value ? `${value.dtype}[${value.shape}]${value instanceof Literal ? value.elements : ''}` : '';
}

/** Makes `key` the newest in a map, and gives what that pushes out. */
function touch<T>(map: Map<string, T>, key: string, value: T): T | undefined {
  map.delete(key);
  const [oldest] = map.set(key, value);
  return oldest && map.size > KEYS_KEPT && map.delete(oldest[0]) ? oldest[1] : undefined;
}

export class Segment implements Stage {
  readonly #inputs: Id[];
  readonly #outputs: Id[];
  /** The inputs that nothing needs afterwards. */
  readonly #spent: Id[];
  readonly #hasWork: boolean;
  readonly #seen = new Map<string, null>();
  readonly #compiled = new Map<string, Compiled>();

  constructor(
    private readonly steps: Step[],
    private readonly weights: Weights,
  ) {
    const made = new Set(steps.flatMap(({ node }) => node.outputs));
    const used = new Set(steps.flatMap(({ node }) => node.inputs));
    const freed = new Set(steps.flatMap(({ frees }) => frees));
    this.#inputs = [...used].filter((id) => id !== OMITTED && !made.has(id) && !weights.values[id]);
    this.#outputs = [...made].filter((id) => id !== OMITTED && !freed.has(id));
    this.#spent = this.#inputs.filter((id) => freed.has(id));
    this.#hasWork = steps.some(({ target }) => target !== HOST);
  }

  run(frame: Frame): void {
    const inputs = this.#inputs.map((id) => frame[id]);
    const compiled = this.#compiledFor(inputs, false);
    if (!compiled) {
      for (const step of this.steps) step.run(frame);
      return;
    }
    // Grad mode is in a program's key. Where it makes no difference, all runs use the one that `warmup` has.
    const replay = () => compiled(inputs.map(withoutLiteral));
    const outputs = isGradEnabled() || this.#isDifferentiable(inputs) ? replay() : enableGrad(replay);
    for (const [index, id] of this.#outputs.entries()) frame[id] = outputs[index];
    releaseAll(frame, this.#spent);
  }

  async warmup(frame: Frame): Promise<void> {
    const inputs = this.#inputs.map((id) => frame[id]);
    await this.#compiledFor(inputs, true)?.warmup(inputs.map(withoutLiteral));
  }

  dispose(): void {
    for (const compiled of this.#compiled.values()) compiled.dispose();
    this.#compiled.clear();
  }

  #compiledFor(inputs: Frame, atOnce: boolean): Compiled | undefined {
    // Compiled code keeps no history to differentiate.
    if (!this.#hasWork || (isGradEnabled() && this.#isDifferentiable(inputs))) return undefined;
    const key = inputs.map(keyOf).join(' ');
    const isHot = atOnce || this.#seen.has(key);
    const compiled = this.#compiled.get(key) ?? (isHot ? this.#compile(inputs) : undefined);
    if (compiled) touch(this.#compiled, key, compiled)?.dispose();
    else touch(this.#seen, key, null);
    return compiled;
  }

  #isDifferentiable(inputs: Frame): boolean {
    const sources = [...inputs.flat(), ...this.weights.parameters.values()];
    return sources.some((value) => value instanceof Tensor && value.requiresGrad);
  }

  /** The literals among the inputs are part of the key, so they are part of the code too. */
  #compile(example: Frame): Compiled {
    const { steps, weights } = this;
    const literals = example.map((value) => (value instanceof Literal ? value : undefined));
    const onnxGraph = (inputs: Frame): Frame => {
      const frame = weights.values.slice();
      for (const [index, id] of this.#inputs.entries()) {
        frame[id] = literals[index] ?? share(inputs[index] ?? null, weights.target);
      }
      for (const step of steps) step.run(frame);
      return this.#outputs.map((id) => frame[id]);
    };
    return compile(onnxGraph);
  }
}

const withoutLiteral = (value: Value | undefined) => (value instanceof Literal ? null : value);
