// Consecutive steps that can be compiled together, because their shapes follow from the inputs' shapes and literals.
import { type CompiledFunction, compile, enableGrad, isGradEnabled, Tensor } from '../index.js';
import { isEagerForced } from '../runtime/eager.js';
import { isTracing } from '../runtime/guards.js';
import { type Id, OMITTED } from './graph.js';
import { countDeviceSteps, releaseAll, runStep, runSteps, type Stage, type Step } from './step.js';
import type { Task } from './task.js';
import { type Frame, Literal, share, type Value } from './values.js';
import type { Weights } from './weights.js';

type Compiled = CompiledFunction<Frame, Frame>;

/** A tensor's shape, or all of a literal. A compiled function tells dtypes and strides apart by itself. */
export function keyOf(value: Value | undefined): string {
  if (Array.isArray(value)) return `(${value.map(keyOf)})`;
  if (value instanceof Literal) return value.key;
  return value ? `[${value.shape.join()}]` : '';
}

const requiresGrad = (values: Frame): boolean =>
  values.some((value) => (Array.isArray(value) ? requiresGrad(value) : value instanceof Tensor && value.requiresGrad));

const withoutLiteral = (value: Value | undefined) => (value instanceof Literal ? null : value);

export class Segment implements Stage {
  readonly #inputs: Id[];
  readonly #outputs: Id[];
  /** The inputs that nothing needs afterwards. */
  readonly #deadInputs: Id[];
  readonly #hasWork: boolean;
  readonly #seen = new Map<string, null>();
  readonly #compiled = new Map<string, Compiled>();
  #isDisposed = false;

  /** An input-shape key is compiled when it recurs within `capacity` keys, and that many programs are cached. */
  constructor(
    readonly steps: readonly Step[],
    private readonly weights: Weights,
    private readonly capacity: number,
  ) {
    const made = new Set(steps.flatMap(({ node }) => node.outputs));
    const used = new Set(steps.flatMap(({ node }) => node.inputs));
    const freed = new Set(steps.flatMap(({ frees }) => frees));
    this.#inputs = [...used].filter((id) => id !== OMITTED && !made.has(id) && !weights.values[id]);
    this.#outputs = [...made].filter((id) => id !== OMITTED && !freed.has(id));
    this.#deadInputs = this.#inputs.filter((id) => freed.has(id));
    this.#hasWork = countDeviceSteps(steps) > 0;
  }

  *run(frame: Frame): Task {
    const keys = this.keysIn(frame);
    if (!keys || !this.tryReplay(frame, keys, true)) yield* runSteps(this.steps, frame);
  }

  /** The key of each input, unless the segment must run eagerly. */
  keysIn(frame: Frame): string[] | undefined {
    if (!this.#hasWork || this.#isDisposed || isTracing() || isEagerForced()) return undefined;
    const inputs = this.#inputs.map((id) => frame[id]);
    // Compiled code records no autograd history.
    return isGradEnabled() && this.#isDifferentiable(inputs) ? undefined : inputs.map(keyOf);
  }

  /** Runs the program for these keys, if there is one, or if they have recurred and `mayCompile`. */
  tryReplay(frame: Frame, keys: string[], mayCompile: boolean): boolean {
    const [key, inputs] = [keys.join(' '), this.#inputs.map((id) => frame[id])];
    if (!this.#compiled.has(key) && !(mayCompile && this.#seen.has(key))) {
      this.#markRecentlyUsed(this.#seen, key, null);
      return false;
    }
    const compiled = this.#programFor(key, inputs);
    // `compile` keys on grad mode. Where the mode makes no difference, use the one that `warmup` compiled under.
    const replay = () => compiled(...inputs.map(withoutLiteral));
    const outputs = isGradEnabled() || this.#isDifferentiable(inputs) ? replay() : enableGrad(replay);
    for (const [index, id] of this.#outputs.entries()) frame[id] = outputs[index];
    releaseAll(frame, this.#deadInputs);
    return true;
  }

  async warmup(frame: Frame): Promise<void> {
    const [keys, inputs] = [this.keysIn(frame), this.#inputs.map((id) => frame[id])];
    if (keys) await this.#programFor(keys.join(' '), inputs).warmup(...inputs.map(withoutLiteral));
  }

  dispose(): void {
    this.#isDisposed = true;
    for (const compiled of this.#compiled.values()) compiled.dispose();
    this.#compiled.clear();
  }

  #programFor(key: string, inputs: Frame): Compiled {
    const compiled = this.#compiled.get(key) ?? this.#compile(inputs);
    this.#markRecentlyUsed(this.#compiled, key, compiled)?.dispose();
    return compiled;
  }

  /** Moves `key` to the end of an LRU cache, and returns the value that this evicts. */
  #markRecentlyUsed<T>(map: Map<string, T>, key: string, value: T): T | undefined {
    map.delete(key);
    if (map.set(key, value).size <= this.capacity) return undefined;
    const [[oldestKey, oldest]] = map as unknown as [[string, T]];
    map.delete(oldestKey);
    return oldest;
  }

  #isDifferentiable(inputs: Frame): boolean {
    return requiresGrad(inputs) || requiresGrad([...this.weights.parameters.values()]);
  }

  /** Literal inputs are part of the key, so they are compiled in as constants. */
  #compile(example: Frame): Compiled {
    const { steps, weights } = this;
    const literals = example.map((value) => (value instanceof Literal ? value : undefined));
    const onnxGraph = (...inputs: Frame): Frame => {
      const frame = weights.values.slice();
      for (const [index, id] of this.#inputs.entries()) {
        frame[id] = literals[index] ?? share(inputs[index] ?? null, weights.target);
      }
      for (const step of steps) runStep(step, frame);
      return this.#outputs.map((id) => frame[id]);
    };
    return compile(onnxGraph);
  }
}
