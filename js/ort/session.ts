import type { InferenceSession } from 'onnxruntime-common';
import { describe } from '../errors.js';
import { keep, scope, Tensor } from '../index.js';
import { fail, within } from '../onnx/errors.js';
import type { Feeds } from '../onnx/feeds.js';
import type { ValueInfo } from '../onnx/graph.js';
import type { OnnxModel } from '../onnx/model.js';
import { creationArguments, runArguments } from './arguments.js';
import { isOrtTensor, toFeed, typeOf } from './feeds.js';
import type { RunOptions, SessionOptions } from './options.js';
import { type Fetches, Outputs } from './outputs.js';
import { loadWithProviders } from './providers.js';

/** How often a run looks at its `terminate` option. */
const TERMINATE_POLL_MS = 10;

function withOverrides(info: ValueInfo, { freeDimensionOverrides: sizes = {} }: SessionOptions): ValueInfo {
  const override = (size: number | string | null) =>
    typeof size === 'string' && Object.hasOwn(sizes, size) ? (sizes[size] as number) : size;
  return { ...info, shape: info.shape?.map(override) ?? null };
}

/** As in ONNX Runtime, a dimension that has neither a size nor a name is '', and an unknown rank is []. */
function metadataOf(info: ValueInfo): InferenceSession.ValueMetadata {
  const { name, kind, shape } = info;
  if (kind !== 'tensor' && kind !== 'strings') return { name, isTensor: false };
  return { name, isTensor: true, type: typeOf(info) ?? 'float32', shape: shape?.map((size) => size ?? '') ?? [] };
}

function disposeAll(values: object): void {
  for (const value of Object.values(values).flat()) if (value instanceof Tensor) value.dispose();
}

/** Runs `work` with a signal that aborts once `options.terminate` is true, which its caller may set at any time. */
async function untilTerminated<T>(options: RunOptions, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const poll = () => options.terminate && controller.abort(new DOMException('The run was terminated', 'AbortError'));
  const timer = setInterval(poll, TERMINATE_POLL_MS);
  try {
    poll();
    controller.signal.throwIfAborted();
    return await work(controller.signal);
  } finally {
    clearInterval(timer);
  }
}

export class Session implements InferenceSession {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly outputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly #model: OnnxModel;
  readonly #inputs: readonly ValueInfo[];
  readonly #outputs: Outputs;
  readonly #running = new Set<Promise<unknown>>();
  #isReleased = false;

  private constructor(model: OnnxModel, options: SessionOptions) {
    this.#model = model;
    this.#inputs = model.inputs.map((info) => withOverrides(info, options));
    this.inputMetadata = this.#inputs.filter(({ optional }) => !optional).map(metadataOf);
    this.outputMetadata = model.outputs.map((info) => metadataOf(withOverrides(info, options)));
    this.inputNames = this.inputMetadata.map(({ name }) => name);
    this.outputNames = this.outputMetadata.map(({ name }) => name);
    this.#outputs = new Outputs(this.outputNames, options);
  }

  static async create(source: unknown, ...rest: unknown[]): Promise<InferenceSession> {
    let model: OnnxModel | undefined;
    try {
      const [file, options] = creationArguments(source, rest);
      model = await loadWithProviders(file, options);
      return new Session(model, options);
    } catch (error) {
      model?.dispose();
      throw within('InferenceSession.create', error);
    }
  }

  async run(feeds: InferenceSession.FeedsType, ...rest: unknown[]): Promise<InferenceSession.ReturnType> {
    let running: Promise<unknown> | undefined;
    try {
      if (this.#isReleased) fail('DISPOSED', 'the session was used after it was released');
      const [fetches, options] = runArguments(this.outputNames, rest);
      const work = (signal?: AbortSignal) => this.#run(feeds, fetches, signal);
      running = rest.length === 0 ? work() : untilTerminated(options, work);
      this.#running.add(running);
      return (await running) as InferenceSession.ReturnType;
    } catch (error) {
      throw within('InferenceSession.run', error);
    } finally {
      if (running) this.#running.delete(running);
    }
  }

  /** Waits for the runs under way. Their outputs, and earlier ones, stay usable. */
  async release(): Promise<void> {
    this.#isReleased = true;
    await Promise.allSettled(this.#running);
    this.#model.dispose();
    this.#outputs.release();
  }

  /** Does nothing, as in onnxruntime-node. */
  startProfiling(): void {}

  endProfiling(): void {}

  async #run(given: InferenceSession.FeedsType, fetches: Fetches, signal?: AbortSignal): Promise<unknown> {
    const feeds = this.#takeFeeds(given);
    let results: Record<string, unknown> = {};
    try {
      results = keep(await this.#model.runAsync<Record<string, unknown>>(feeds, { signal }));
      return await this.#outputs.deliver(results, fetches);
    } finally {
      disposeAll(feeds);
      disposeAll(results);
    }
  }

  /** Copies the feeds at once, so that the caller may reuse their arrays. Names that the model lacks are ignored. */
  #takeFeeds(given: InferenceSession.FeedsType): Feeds {
    if (typeof given !== 'object' || given === null || Array.isArray(given) || isOrtTensor(given)) {
      fail('INVALID_ARGUMENT', `feeds is ${describe(given)}, but must be an object with a Tensor for each input`);
    }
    const inputs = this.#inputs.filter(({ name, optional }) => !optional || given[name] != null);
    this.#outputs.beforeRun(inputs.map(({ name }) => given[name] as object));
    return keep(scope(() => Object.fromEntries(inputs.map((input) => [input.name, toFeed(input, given[input.name])]))));
  }
}
