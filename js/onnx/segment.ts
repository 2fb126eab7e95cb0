// Consecutive steps that can be compiled together, because their shapes follow from the inputs' shapes and literals.
import { type CompiledFunction, compile, enableGrad, isGradEnabled, Tensor } from '../index.js';
import { type Id, OMITTED } from './graph.js';
import { type Frame, releaseAll, type Stage, type Step } from './step.js';
import { HOST, Literal, share, type Value } from './values.js';
import type { Weights } from './weights.js';

/**
 * An input-shape key is compiled when it recurs within this many keys, and this many programs are cached. A decoder
 * repeats a key only from one text to the next, so it is never compiled.
 */
const CACHE_SIZE = 8;

type Compiled = CompiledFunction<[Frame], Frame>;

function keyOf(value: Value | undefined): string {
  if (Array.isArray(value)) return `(${value.map(keyOf)})`;
  return value ? `${value.dtype}[${value.shape}]${value instanceof Literal ? value.elements : ''}` : '';
}

/** Moves `key` to the end of an LRU cache, and returns the value that this evicts. */
function markRecentlyUsed<T>(map: Map<string, T>, key: string, value: T): T | undefined {
  map.delete(key);
  const [oldest] = map.set(key, value);
  return oldest && map.size > CACHE_SIZE && map.delete(oldest[0]) ? oldest[1] : undefined;
}

export class Segment implements Stage {
  readonly #inputs: Id[];
  readonly #outputs: Id[];
  /** The inputs that nothing needs afterwards. */
  readonly #deadInputs: Id[];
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
    this.#deadInputs = this.#inputs.filter((id) => freed.has(id));
    this.#hasWork = steps.some(({ target }) => target !== HOST);
  }

  run(frame: Frame): void {
    const inputs = this.#inputs.map((id) => frame[id]);
    const compiled = this.#compiledFor(inputs, false);
    if (!compiled) {
      for (const step of this.steps) step.run(frame);
      return;
    }
    // `compile` keys on grad mode. Where the mode makes no difference, use the one that `warmup` compiled under.
    const replay = () => compiled(inputs.map(withoutLiteral));
    const outputs = isGradEnabled() || this.#isDifferentiable(inputs) ? replay() : enableGrad(replay);
    for (const [index, id] of this.#outputs.entries()) frame[id] = outputs[index];
    releaseAll(frame, this.#deadInputs);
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
    // Compiled code records no autograd history.
    if (!this.#hasWork || (isGradEnabled() && this.#isDifferentiable(inputs))) return undefined;
    const key = inputs.map(keyOf).join(' ');
    const isHot = atOnce || this.#seen.has(key);
    const compiled = this.#compiled.get(key) ?? (isHot ? this.#compile(inputs) : undefined);
    if (compiled) markRecentlyUsed(this.#compiled, key, compiled)?.dispose();
    else markRecentlyUsed(this.#seen, key, null);
    return compiled;
  }

  #isDifferentiable(inputs: Frame): boolean {
    const sources = [...inputs.flat(), ...this.weights.parameters.values()];
    return sources.some((value) => value instanceof Tensor && value.requiresGrad);
  }

  /** Literal inputs are part of the key, so they are compiled in as constants. */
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
