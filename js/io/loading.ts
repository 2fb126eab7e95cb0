// What the loaders share: their options, and the tensors that they have made so far.
import { aFunction, oneOf, ruled } from '../nn/options.js';
import { kind } from '../ops/parameters.js';
import { keep, scope } from '../runtime/lifetime.js';
import { NativeFunction } from '../runtime/message.js';
import type { Tensor } from '../tensor.js';
import type { Device } from '../types.js';
import { readTensor, type TensorInfo } from './elements.js';
import type { ByteReader, Reading } from './source.js';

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
export const LOADING = [oneOf('cpu', 'webgl')('device', 'cpu'), signal] as const;

const convert = new NativeFunction<Tensor>('to', 'to');

interface Options {
  device: Device;
  signal: AbortSignal | null;
  onProgress?: ((progress: Progress) => void) | null;
}

/** One call to a loader. */
export class Load {
  readonly reading: Reading;
  readonly tensors = new Map<string, Tensor>();
  total: number | null = null;
  #loaded = 0;

  private constructor(
    caller: string,
    readonly options: Options,
  ) {
    this.reading = { caller, signal: options.signal };
  }

  /** The tensors that `body` adds. If it fails, they are disposed of. */
  static async run(
    caller: string,
    options: Options,
    body: (load: Load) => Promise<void>,
  ): Promise<Map<string, Tensor>> {
    const load = new Load(caller, options);
    try {
      await body(load);
      options.signal?.throwIfAborted();
      return load.tensors;
    } catch (error) {
      for (const tensor of load.tensors.values()) tensor.dispose();
      throw error;
    }
  }

  /** Reads a tensor, passes it through `arrange`, and keeps it on the device under `key`. */
  async add(key: string, reader: ByteReader, info: TensorInfo, arrange = (host: Tensor) => host): Promise<void> {
    const host = await readTensor(reader, info, (count) => {
      this.#loaded += count;
      this.options.onProgress?.({ loaded: this.#loaded, total: this.total });
    });
    try {
      const caller = `${this.reading.caller}: ${info.name}`;
      // Kept, so that a large file is not taken for a leaking loop.
      this.tensors.set(key, keep(scope(() => convert.call([arrange(host), null, this.options.device], caller))));
    } finally {
      host.dispose();
    }
  }
}
