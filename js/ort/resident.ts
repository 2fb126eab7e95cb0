// Keeps a decoder's cache in wasm memory from one run to the next, behind tensors that look like ordinary CPU ones.
//
// Callers never dispose of CPU tensors, and the garbage collector cannot see wasm memory. So a session keeps only what
// its latest run took or made. It evicts the rest to typed arrays, which the collector can free.
import { keep, scope, type Tensor, type TypedArray } from '../index.js';
import { retain } from '../onnx/values.js';
import { NativeFunction } from '../runtime/message.js';
import { elementsOf, fromElements, UnreadTensor } from './elements.js';

const address = new NativeFunction<number>('address', 'run');

/** Whether `longer` is `tensor` with more elements appended in place. The two must start at the same address. */
function isPrefixOf(tensor: Tensor, longer: Tensor): boolean {
  const [shape, strides, longerShape, longerStrides] = [tensor.shape, tensor.stride(), longer.shape, longer.stride()];
  const fits = (size: number, dim: number) =>
    size <= (longerShape[dim] as number) && (size === 1 || strides[dim] === longerStrides[dim]);
  return tensor.dtype === longer.dtype && shape.length === longerShape.length && shape.every(fits);
}

/** The elements of an output, and of the earlier outputs that are its prefixes. Sharing makes those free to drop. */
class Cache {
  /** How many tensors may yet read it. */
  readers = 0;
  readonly weakRef = new WeakRef<Cache>(this);
  /** Null once evicted. */
  tensor: Tensor | null = null;
  #reload: (() => Tensor) | undefined;

  /** A new handle for the prefix of this shape. */
  prefix(shape: readonly number[]): Tensor {
    return scope(() => {
      const whole = this.tensor ? retain(this.tensor) : (this.#reload as () => Tensor)();
      const full = whole.shape;
      return shape.reduce((part, size, dim) => (size === full[dim] ? part : part.narrow(dim, 0, size)), whole);
    });
  }

  /** Takes over the handle. */
  hold(tensor: Tensor | null): void {
    this.tensor?.dispose();
    this.tensor = keep(tensor);
  }

  evict(): void {
    if (!this.tensor) return;
    const [elements, { shape, dtype }] = [elementsOf(this.tensor), this.tensor];
    this.#reload = () => fromElements(elements, shape, dtype);
    this.hold(null);
  }
}

/** A CPU output whose elements are copied out only if `data` is read. From then on it is an ordinary tensor. */
export class ResidentTensor extends UnreadTensor {
  #cache: Cache | null;
  /** Callers may assign to `dims`. */
  readonly #shape: readonly number[];

  /** Takes over the handle. */
  constructor(tensor: Tensor, cache: Cache) {
    super(tensor);
    [this.#cache, this.#shape] = [cache, tensor.shape];
    cache.hold(tensor);
    cache.readers++;
  }

  static cacheOf(value: unknown): Cache | null {
    return value instanceof ResidentTensor ? value.#cache : null;
  }

  /** A new handle for its elements, unless they have been read, and so may have been changed. */
  static open(value: unknown): Tensor | undefined {
    if (!(value instanceof ResidentTensor) || !value.#cache) return undefined;
    const [cache, shape, { dims }] = [value.#cache, value.#shape, value];
    return `${dims}` === `${shape}` ? cache.prefix(shape) : scope(() => cache.prefix(shape).reshape(dims));
  }

  override get data(): TypedArray {
    const cache = this.#cache;
    if (cache) this.cpuData = scope(() => elementsOf(cache.prefix(this.#shape)));
    this.#leaveCache();
    return super.data;
  }

  override dispose(): void {
    this.#leaveCache();
    super.dispose();
  }

  #leaveCache(): void {
    if (this.#cache && --this.#cache.readers === 0) this.#cache.hold(null);
    this.#cache = null;
  }
}

/** The caches that one session has in wasm memory. */
export class Residents {
  /** Weak, so that one whose tensors the collector has already found to be garbage is never copied. */
  #caches = new Set<WeakRef<Cache>>();

  /** Evicts every cache but those of these feeds. */
  keepOnly(feeds: readonly unknown[]): void {
    const fed = new Set(feeds.flatMap((feed) => ResidentTensor.cacheOf(feed)?.weakRef ?? []));
    for (const cache of this.#caches) if (!fed.has(cache)) cache.deref()?.evict();
    this.#caches = fed;
  }

  /** Gives a function that makes a resident tensor of an output, and takes over its handle. */
  adopter(): (output: Tensor) => ResidentTensor {
    const byAddress = new Map<number, Cache>();
    for (const cache of Array.from(this.#caches, (each) => each.deref())) {
      if (cache?.tensor) byAddress.set(address.call([cache.tensor]), cache);
    }
    return (output) => {
      const past = byAddress.get(address.call([output]));
      const cache = past?.tensor && isPrefixOf(past.tensor, output) ? past : new Cache();
      this.#caches.add(cache.weakRef);
      return new ResidentTensor(output, cache);
    };
  }
}
