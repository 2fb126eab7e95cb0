import { type Device, type nn, scope, Tensor } from '../index.js';
import { signal } from '../io/loading.js';
import type { IncompatibleKeys } from '../nn/module.js';
import { options as checked } from '../nn/options.js';
import type { StateDict, StateLike } from '../nn/state-dict.js';
import { yieldOncePerFrame } from '../runtime/event-loop.js';
import { GUARDED } from '../runtime/guards.js';
import { DISPOSE } from '../runtime/lifetime.js';
import { outputsViewingWeights } from './aliasing.js';
import { isCache } from './cache.js';
import { fail, within } from './errors.js';
import { checkedFeeds, type Feeds } from './feeds.js';
import type { Linker } from './format/linker.js';
import type { Id, Port, ValueInfo } from './graph.js';
import type { HostPorts } from './host-values.js';
import { OnnxPlan } from './plan.js';
import { type LoadStateOptions, loadState, pathsOf, type StateOptions, stateOf } from './state.js';
import { finish, finishAsync, scoped, type Task } from './task.js';
import { HOST, is32Bit, Literal, retain, type Value } from './values.js';
import type { Weights } from './weights.js';

/** A model that `loadOnnx` has loaded. Its weights outlive any scope, until it is disposed of or garbage collected. */
export interface OnnxModel extends Disposable {
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  readonly device: Device;
  /** The file's `metadata_props`, where some models keep their labels or settings. */
  readonly metadata: Readonly<Record<string, string>>;

  /**
   * The outputs by name, on the model's device. Feeds can be on either device. Once their shapes repeat, it runs
   * compiled. Give `Outputs` for a model whose results include sequences, which are arrays, or optionals.
   */
  run<Outputs = Record<string, Tensor>>(feeds: Feeds): Outputs;
  /**
   * Like `run`, but it never blocks on a GPU, and it lets the event loop turn about once a frame. Once `signal` is
   * aborted, it frees what it has computed and rejects with the signal's reason. The feeds may be disposed of meanwhile.
   */
  runAsync<Outputs = Record<string, Tensor>>(feeds: Feeds, options?: { signal?: AbortSignal }): Promise<Outputs>;
  /** Compiles the model and its shaders for feeds of these shapes, without blocking the page. */
  warmup(feeds: Feeds): Promise<void>;
  /** The weights to train. There are none unless the model was loaded as `trainable`. */
  parameters(): nn.Parameter[];
  /** The same, each with its name in the file. */
  namedParameters(): [string, nn.Parameter][];
  /** The same, each with a readable path. A parameter that the exporter only numbered is named after its node. */
  parameterPaths(): [string, nn.Parameter][];
  /** New handles for the elements of every parameter, by path. */
  stateDict(options?: StateOptions): StateDict;
  /** Copies `state` into the parameters, by path or by name in the file. After an error, nothing has changed. */
  loadStateDict(state: StateLike, options?: LoadStateOptions): IncompatibleKeys;
  /** Frees the weights and the compiled code. */
  dispose(): void;
}

const RUN_OPTIONS = [signal] as const;

/** @internal */
export class Model implements OnnxModel {
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  readonly device: Device;
  readonly metadata: Readonly<Record<string, string>>;
  readonly #plan: OnnxPlan;
  readonly #weights: Weights;
  readonly #defaults: ReadonlyMap<Id, Id>;
  readonly #aliasedOutputs: ReadonlySet<Id>;
  readonly #hostPorts: HostPorts;
  #disposed = false;

  constructor({ root, defaults, newId, hostPorts }: Linker, weights: Weights, metadata: Record<string, string>) {
    const plan = new OnnxPlan(root, weights, newId);
    [this.#plan, this.#weights, this.#defaults] = [plan, weights, defaults];
    this.#aliasedOutputs = outputsViewingWeights(root, (id) => weights.values[id] !== undefined || defaults.has(id));
    this.#hostPorts = hostPorts;
    this.inputs = plan.inputs.map(({ info }) => hostPorts.describe(info, 'inputs'));
    this.outputs = plan.outputs.map(({ info }) => hostPorts.describe(info, 'outputs'));
    this.device = weights.target.device;
    this.metadata = metadata;
  }

  run<Outputs = Record<string, Tensor>>(feeds: Feeds): Outputs {
    try {
      const { encode, decode } = this.#hostPorts.beginRun();
      return scope(() => decode(finish(this.#outputsFor(this.#inputValues(encode(feeds)))))) as Outputs;
    } catch (error) {
      throw within('run', error);
    }
  }

  async runAsync<Outputs = Record<string, Tensor>>(feeds: Feeds, options = {}): Promise<Outputs> {
    const { signal } = checked('runAsync', RUN_OPTIONS, [options]);
    try {
      const conversion = this.#hostPorts.beginRun();
      const task = scoped(this.#later(feeds, (inputs) => this.#outputsFor(inputs), conversion));
      return conversion.decode(await finishAsync(task, this.#checkAlive, signal)) as Outputs;
    } catch (error) {
      throw error === signal?.reason ? error : within('runAsync', error);
    }
  }

  async warmup(feeds: Feeds): Promise<void> {
    try {
      const task = scoped(this.#later(feeds, (inputs) => this.#plan.warmup(inputs, this.#weights.values.slice())));
      await finishAsync(task, this.#checkAlive);
    } catch (error) {
      throw within('warmup', error);
    }
  }

  parameters(): nn.Parameter[] {
    return [...this.#weights.parameters.values()];
  }

  namedParameters(): [string, nn.Parameter][] {
    return [...this.#weights.parameters];
  }

  parameterPaths(): [string, nn.Parameter][] {
    return pathsOf(this.#weights);
  }

  stateDict(options?: StateOptions): StateDict {
    return stateOf(this.#weights, options);
  }

  loadStateDict(state: StateLike, options?: LoadStateOptions): IncompatibleKeys {
    return loadState(this.#weights, state, options);
  }

  dispose(): void {
    this.#disposed = true;
    this.#plan.dispose();
    this.#weights.dispose();
  }

  [DISPOSE](): void {
    this.dispose();
  }

  get [GUARDED](): true {
    return true;
  }

  readonly #checkAlive = (): void => {
    if (this.#disposed) fail('DISPOSED', 'the model was used after it was disposed');
  };

  *#outputsFor(inputs: Value[]): Task<Record<string, unknown>> {
    const values = yield* this.#plan.run(inputs, this.#weights.values.slice());
    return Object.fromEntries(
      this.#plan.outputs.map((port, index) => [port.info.name, this.#toOutput(values[index], port)]),
    );
  }

  /** Takes its own handles on the feeds at once, and goes on when the caller's code, and so its scopes, have ended. */
  *#later<T>(feeds: Feeds, task: (inputs: Value[]) => Task<T>, { encode } = this.#hostPorts.beginRun()): Task<T> {
    const inputs = this.#inputValues(encode(feeds)).map(retain);
    yield yieldOncePerFrame();
    return yield* task(inputs);
  }

  #inputValues(feeds: Feeds): Value[] {
    this.#checkAlive();
    const values = checkedFeeds(
      this.#plan.inputs.map(({ info }) => info),
      feeds,
    );
    return this.#plan.inputs.map(({ id }, index) => {
      const fallback = this.#defaults.get(id);
      return values[index] ?? (fallback ? this.#weights.values[fallback] : null) ?? null;
    });
  }

  /** An output in its declared dtype and, unless it is a cache that grows in place, in row-major order. */
  #toOutput(value: Value | undefined, port: Port): unknown {
    if (Array.isArray(value)) return value.map((member) => this.#toOutput(member, port));
    if (value instanceof Literal) return value.toTensor(HOST).to(this.device);
    if (!(value instanceof Tensor)) return null;
    const { dtype } = port.info;
    if (dtype === 'float32' && value.dtype === 'float16') return value.float().contiguous();
    // This throws on a device that has computed in float32 for want of float64.
    if (dtype === 'float64' && is32Bit(this.device)) return value.to(dtype);
    if (this.#weights.target.sharesOutputs) return isCache(value) ? value : value.contiguous();
    return (this.#aliasedOutputs.has(port.id) ? value.clone() : value).contiguous();
  }
}
