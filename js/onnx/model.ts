import { type Device, type nn, scope, Tensor } from '../index.js';
import { GUARDED } from '../runtime/guards.js';
import { DISPOSE } from '../runtime/lifetime.js';
import { outputsViewingWeights } from './aliasing.js';
import { fail, within } from './errors.js';
import { checkedFeeds, type Feeds } from './feeds.js';
import type { Linker } from './format/linker.js';
import type { Id, Port, ValueInfo } from './graph.js';
import { OnnxPlan } from './plan.js';
import { HOST, is32Bit, Literal, type Value } from './values.js';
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
  /** Compiles the model and its shaders for feeds of these shapes, without blocking the page. */
  warmup(feeds: Feeds): Promise<void>;
  /** The weights to train. There are none unless the model was loaded as `trainable`. */
  parameters(): nn.Parameter[];
  /** The same, each with its name in the file. */
  namedParameters(): [string, nn.Parameter][];
  /** Frees the weights and the compiled code. */
  dispose(): void;
}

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
  #disposed = false;

  constructor({ root, defaults, newId }: Linker, weights: Weights, metadata: Record<string, string>) {
    const plan = new OnnxPlan(root, weights, newId);
    [this.#plan, this.#weights, this.#defaults] = [plan, weights, defaults];
    this.#aliasedOutputs = outputsViewingWeights(root, (id) => weights.values[id] !== undefined || defaults.has(id));
    // Copies, since a caller may well fill in a shape's names to make a feed.
    const describe = ({ info }: Port): ValueInfo => ({ ...info, shape: info.shape?.slice() ?? null });
    this.inputs = plan.inputs.map(describe);
    this.outputs = plan.outputs.map(describe);
    this.device = weights.target.device;
    this.metadata = metadata;
  }

  run<Outputs = Record<string, Tensor>>(feeds: Feeds): Outputs {
    try {
      return scope(() => {
        const values = this.#plan.run(this.#inputValues(feeds), this.#weights.values.slice());
        const entries = this.#plan.outputs.map((port, index) => [port.info.name, this.#toOutput(values[index], port)]);
        return Object.fromEntries(entries);
      });
    } catch (error) {
      throw within('run', error);
    }
  }

  async warmup(feeds: Feeds): Promise<void> {
    try {
      await this.#plan.warmup(this.#inputValues(feeds), this.#weights.values.slice());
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

  #inputValues(feeds: Feeds): Value[] {
    if (this.#disposed) fail('DISPOSED', 'the model was used after it was disposed');
    const values = checkedFeeds(
      this.#plan.inputs.map(({ info }) => info),
      feeds,
    );
    return this.#plan.inputs.map(({ id }, index) => {
      const fallback = this.#defaults.get(id);
      return values[index] ?? (fallback ? this.#weights.values[fallback] : null) ?? null;
    });
  }

  /** An output in row-major order and its declared dtype. */
  #toOutput(value: Value | undefined, port: Port): unknown {
    if (Array.isArray(value)) return value.map((member) => this.#toOutput(member, port));
    if (value instanceof Literal) return value.toTensor(HOST).to(this.device);
    if (!(value instanceof Tensor)) return null;
    const { dtype } = port.info;
    if (dtype === 'float32' && value.dtype === 'float16') return value.float().contiguous();
    // This throws on a device that has computed in float32 for want of float64.
    if (dtype === 'float64' && is32Bit(this.device)) return value.to(dtype);
    return (this.#aliasedOutputs.has(port.id) ? value.clone() : value).contiguous();
  }
}
