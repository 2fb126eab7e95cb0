// Turns a run's results into ONNX Runtime's tensors, each where its caller wants it.
import { Tensor as OrtTensor } from 'onnxruntime-common';
import { describe } from '../errors.js';
import { Tensor, type TypedArray } from '../index.js';
import { fail, quoted, shapeText } from '../onnx/errors.js';
import type { Strings } from '../onnx/index.js';
import { retain } from '../onnx/values.js';
import { downloadElements, elementsOf } from './elements.js';
import { GpuTensor } from './gpu-tensor.js';
import type { SessionOptions } from './options.js';
import { Residents } from './resident.js';

/** The outputs that a run asks for. Each has the tensor to write it into, or null. */
export type Fetches = ReadonlyMap<string, OrtTensor | null>;

/** Copying fewer elements costs less than keeping track of them. */
const MIN_RESIDENT_SIZE = 1024;
/** An output this large is copied only on demand. Whisper's encoder has 216 MB of attention weights that few callers read. */
const HUGE_SIZE = 2 ** 23;
/** What Optimum and ONNX Runtime's model builder call a decoder's cache. */
const CACHE_NAME = /^present/;

/** The names of the outputs that `preferredOutputLocation` leaves on the GPU. */
function namesOnGpu(names: readonly string[], preferred: SessionOptions['preferredOutputLocation']): Set<string> {
  const locations =
    typeof preferred === 'object' && preferred !== null
      ? names.map((name) => (Object.hasOwn(preferred, name) ? preferred[name] : undefined))
      : names.map(() => preferred);
  for (const location of locations) {
    if (location == null || ['cpu', 'cpu-pinned', 'gpu-buffer'].includes(location)) continue;
    fail('UNSUPPORTED', `preferredOutputLocation is ${describe(location)}, but must be 'cpu' or 'gpu-buffer'`);
  }
  return new Set(names.filter((_, index) => locations[index] === 'gpu-buffer'));
}

const wrap = (tensor: Tensor, elements: TypedArray) =>
  new OrtTensor(tensor.dtype as OrtTensor.Type, elements, tensor.shape);

const isStrings = (value: unknown): value is Strings => Array.isArray(Object(value).data);

/** A copy on the CPU. The members of a sequence are copied too, and maps are given as they are. */
async function copyOut(value: unknown): Promise<unknown> {
  if (value instanceof Tensor) return wrap(value, await downloadElements(value));
  if (isStrings(value)) return new OrtTensor('string', value.data, value.shape);
  return Array.isArray(value) ? Promise.all(value.map(copyOut)) : value;
}

const bytesIn = ({ buffer, byteOffset, byteLength }: ArrayBufferView) => new Uint8Array(buffer, byteOffset, byteLength);

async function copyInto(target: OrtTensor, name: string, value: unknown): Promise<OrtTensor> {
  const result = (await copyOut(value)) as OrtTensor;
  const [wanted, given] = [result, target].map(({ type, dims = [] }) => `${type} ${shapeText(dims)}`);
  if (wanted !== given) fail('SHAPE_MISMATCH', `the output ${quoted(name)} is ${wanted}, but its fetch is ${given}`);
  if (result.type === 'string') Object.assign(target.data, result.data);
  else bytesIn(target.data as TypedArray).set(bytesIn(result.data as TypedArray));
  return target;
}

/** One session's outputs. */
export class Outputs {
  readonly #onGpu: ReadonlySet<string>;
  /** The outputs that are likely to come back as feeds: those named as a cache, and any that has come back before. */
  readonly #recurrent: Set<string>;
  readonly #names = new WeakMap<object, string>();
  readonly #residents = new Residents();

  constructor(names: readonly string[], { preferredOutputLocation }: SessionOptions) {
    this.#onGpu = namesOnGpu(names, preferredOutputLocation);
    this.#recurrent = new Set(names.filter((name) => CACHE_NAME.test(name)));
  }

  /** Notes which earlier outputs a run takes, and frees the wasm memory of the others. */
  beforeRun(feeds: readonly object[]): void {
    for (const feed of feeds) {
      const name = this.#names.get(feed);
      if (name !== undefined) this.#recurrent.add(name);
    }
    this.#residents.keepOnly(feeds);
  }

  /** The fetched results by name. The caller disposes of `results` afterwards. */
  async deliver(results: Record<string, unknown>, fetches: Fetches): Promise<Record<string, unknown>> {
    const adopt = this.#residents.adopter();
    const deliverOne = (name: string, value: unknown, target: OrtTensor | null): unknown => {
      if (target) return copyInto(target, name, value);
      if (!(value instanceof Tensor)) return copyOut(value);
      if (value.device !== 'cpu') return this.#onGpu.has(name) ? new GpuTensor(retain(value)) : copyOut(value);
      if (value.numel() < MIN_RESIDENT_SIZE) return wrap(value, elementsOf(value));
      if (this.#recurrent.has(name) || value.numel() >= HUGE_SIZE) return adopt(retain(value));
      const copy = wrap(value, elementsOf(value));
      this.#names.set(copy, name);
      return copy;
    };
    // Every download from a GPU starts before any is awaited.
    const values = await Promise.all([...fetches].map(([name, target]) => deliverOne(name, results[name], target)));
    return Object.fromEntries([...fetches.keys()].map((name, index) => [name, values[index]]));
  }

  release(): void {
    this.#residents.keepOnly([]);
  }
}
