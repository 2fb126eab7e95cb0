// What the loaders share: their options, and the tensors that they have made so far.
import { describe } from '../errors.js';
import { aFunction, oneOf, ruled } from '../nn/options.js';
import { kind } from '../ops/parameters.js';
import { keep, scope } from '../runtime/lifetime.js';
import { NativeFunction } from '../runtime/message.js';
import type { Tensor } from '../tensor.js';
import { DEVICES, type Device } from '../types.js';
import { readTensor, type TensorInfo } from './elements.js';
import { type ByteReader, fail, type Reading } from './source.js';

/** How much of the tensors' data has been read, in the file's bytes. */
export interface Progress {
  loaded: number;
  /** Null only for shards whose index gives no size. */
  total: number | null;
}

export const signal = ruled(
  kind<AbortSignal>(),
  'an AbortSignal',
  (value) => 'throwIfAborted' in Object(value),
)('signal', null);
export const onProgress = aFunction<(progress: Progress) => void>()('onProgress', null);
export const names = ruled(
  kind<readonly string[]>(),
  'an array of strings',
  (value) => Array.isArray(value) && value.every((each) => typeof each === 'string'),
)('names', null);
export const loadedDtype = oneOf('auto', 'float16', 'bfloat16', 'float32', 'float64');
export const LOADING = [oneOf(...DEVICES)('device', 'cpu'), signal] as const;

const convert = new NativeFunction<Tensor>('to', 'to');

interface Options {
  device: Device;
  signal: AbortSignal | null;
  onProgress?: ((progress: Progress) => void) | null;
}

/** The entries that `names` lists, which must all be there; or all the entries, if it is null. */
export function select<Entry extends { key: string }>(
  reading: Reading,
  entries: Entry[],
  names: readonly string[] | null,
): Entry[] {
  if (!names) return entries;
  const [keys, wanted] = [new Set(entries.map(({ key }) => key)), new Set(names)];
  const missing = names.find((name) => !keys.has(name));
  if (missing !== undefined) {
    const some = [...keys].slice(0, 5).map((key) => describe(key));
    const problem = `there is no tensor ${describe(missing)} among the ${keys.size}, such as ${some.join(', ')}`;
    fail(reading, problem, 'INVALID_ARGUMENT');
  }
  return entries.filter(({ key }) => wanted.has(key));
}

/** One call to a loader. `Other` is what it may load besides tensors. */
export class Load<Other extends { dispose(): void } = never> {
  readonly reading: Reading;
  readonly tensors = new Map<string, Tensor | Other>();
  total: number | null = null;
  #loaded = 0;

  private constructor(
    caller: string,
    readonly options: Options,
  ) {
    this.reading = { caller, signal: options.signal };
  }

  /** The tensors that `body` adds. If it fails, they are disposed of. */
  static async run<Other extends { dispose(): void } = never>(
    caller: string,
    options: Options,
    body: (load: Load<Other>) => Promise<void>,
  ): Promise<Map<string, Tensor | Other>> {
    const load = new Load<Other>(caller, options);
    try {
      await body(load);
      options.signal?.throwIfAborted();
      return load.tensors;
    } catch (error) {
      for (const tensor of load.tensors.values()) tensor.dispose();
      throw error;
    }
  }

  /** Counts bytes of the tensors' data as read. */
  readonly advance = (count: number): void => {
    this.#loaded += count;
    this.options.onProgress?.({ loaded: this.#loaded, total: this.total });
  };

  /** Reads a tensor, passes it through `arrange`, and keeps it on the device under `key`. */
  async add(key: string, reader: ByteReader, info: TensorInfo, arrange = (host: Tensor) => host): Promise<void> {
    const host = await readTensor(reader, info, this.advance);
    try {
      const caller = `${this.reading.caller}: ${info.name}`;
      // Kept, so that a large file is not taken for a leaking loop.
      this.tensors.set(key, keep(scope(() => convert.call([arrange(host), null, this.options.device], caller))));
    } finally {
      host.dispose();
    }
  }
}
