// One interface to a loaded ONNX model in each runtime, and text generation on top of it.
import { readFile } from 'node:fs/promises';
import * as tw from 'tensorweft';
import { loadOnnx } from 'tensorweft/onnx';

/**
 * @typedef {object} Session Its tensors are those of its own runtime.
 * @property {string} name
 * @property {(data: Float32Array | BigInt64Array, shape: number[]) => any} tensor
 * @property {(feeds: Record<string, any>) => Promise<Record<string, any>>} run It disposes of the feeds.
 * @property {(tensor: any) => Float32Array} take Reads a tensor, and disposes of it.
 * @property {() => unknown} free
 */

export const [OURS, WEB, NATIVE] = ['Tensorweft', 'ONNX Runtime Web', 'onnxruntime-node'];

/** @type {(path: string, options?: import('tensorweft/onnx').OnnxOptions, name?: string) => Promise<Session>} */
export async function ourSession(path, options, name = OURS) {
  const model = await loadOnnx(path, options);
  return {
    name,
    tensor: (data, shape) => tw.tensor(data, { shape }),
    async run(feeds) {
      const outputs = model.run(feeds);
      for (const feed of Object.values(feeds)) feed.dispose();
      return outputs;
    },
    take(tensor) {
      const elements = tensor.toTypedArray();
      tensor.dispose();
      return elements;
    },
    free: () => model.dispose(),
  };
}

/** @type {(name: string, ort: typeof import('onnxruntime-web'), path: string, threads: number) => Promise<Session>} */
export async function peerSession(name, ort, path, threads) {
  const options = { intraOpNumThreads: threads, logSeverityLevel: /** @type {const} */ (3) };
  const session = await ort.InferenceSession.create(await readFile(path), options);
  return {
    name,
    tensor: (data, shape) => new ort.Tensor(/** @type {any} */ (data), shape),
    run: (feeds) => session.run(feeds),
    take: (tensor) => tensor.data,
    free: () => session.release(),
  };
}

/** @type {(session: Session, values: number[]) => unknown} */
export const integerRow = (session, values) => session.tensor(BigInt64Array.from(values, BigInt), [1, values.length]);

const SMOLLM2 = { layers: 30, heads: 3, headSize: 64, vocabulary: 49152 };
const CACHE_PARTS = Array.from({ length: 2 * SMOLLM2.layers }, (_, i) => `${i >> 1}.${i % 2 ? 'value' : 'key'}`);

/** @param {Float32Array} values */
function argmax(values) {
  let best = 0;
  for (let i = 1; i < values.length; i++) if (values[i] > values[best]) best = i;
  return best;
}

/**
 * Eight words over and over, which SmolLM2 learns to predict at any precision.
 * @type {(count: number, start?: number) => number[]}
 */
export const refrain = (count, start = 0) => Array.from({ length: count }, (_, i) => 2000 + 111 * ((start + i) % 8));

/** SmolLM2 reading the refrain. Each step's `present` outputs are the next one's `past` inputs. */
export class Generation {
  #steps = 0;
  #mistakes = 0;

  /**
   * @param {Session} session
   * @param {number} [length] How many tokens the cache starts with. Their values, which do not affect speed, are made up.
   */
  constructor(session, length = 0) {
    const { heads, headSize } = SMOLLM2;
    const values = new Float32Array(heads * length * headSize).map((_, i) => Math.sin(i));
    this.session = session;
    this.length = length;
    this.cache = CACHE_PARTS.map(() => session.tensor(values.slice(), [1, heads, length, headSize]));
  }

  /** Takes the next `count` tokens, and gives the logits of the one after them. */
  async step(count = 1) {
    const { session, length } = this;
    const positions = Array.from({ length: count }, (_, i) => length + i);
    this.length += count;
    const outputs = await session.run({
      input_ids: integerRow(session, refrain(count, length)),
      attention_mask: session.tensor(new BigInt64Array(this.length).fill(1n), [1, this.length]),
      position_ids: integerRow(session, positions),
      ...Object.fromEntries(CACHE_PARTS.map((part, i) => [`past_key_values.${part}`, this.cache[i]])),
    });
    this.cache = CACHE_PARTS.map((part) => outputs[`present.${part}`]);
    const logits = session.take(outputs.logits).subarray(-SMOLLM2.vocabulary);
    this.#steps++;
    if (argmax(logits) !== refrain(1, this.length)[0]) this.#mistakes++;
    return logits;
  }

  /** @param {number} count */
  async steps(count) {
    for (let step = 0; step < count; step++) await this.step();
  }

  /** Throws unless the predictions were right. The 8-bit file is coarse enough to miss a few in any runtime. */
  check() {
    if (this.#mistakes <= this.#steps / 4) return;
    throw new Error(`${this.session.name} mispredicted ${this.#mistakes} of ${this.#steps} tokens`);
  }

  dispose() {
    for (const tensor of this.cache) tensor.dispose();
  }
}
