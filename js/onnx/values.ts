// The values on a graph's edges: tensors, literals, sequences and empty optionals.
import { type Device, type DType, scope, Tensor, type TypedArray, tensor } from '../index.js';
import { capabilities } from '../runtime/devices.js';
import { GUARDED } from '../runtime/guards.js';
import { shareRoom } from './cache.js';
import { product } from './lists.js';

/** Constants of up to this many elements are literals. It covers shapes, pads and scales at any rank. */
export const MAX_LITERAL_SIZE = 64;

const FLOAT16_MAX = 65504;
const FLOAT32_MAX = (2 - 2 ** -23) * 2 ** 127;
/** A constant this large is taken for an attention mask, and is clamped to the range of `float16`. */
const MASK_THRESHOLD = 1e9;

/** Where a model computes, and whether it stores `float32` values as `float16`. */
export interface Target {
  device: Device;
  half: boolean;
  /** Whether outputs may be strided views of feeds and of earlier outputs, so that a cache can grow in place. */
  sharesOutputs?: boolean;
}

/** Whether a device lacks `float64` and holds `int64` in 32 bits. */
export const is32Bit = (device: Device): boolean => capabilities(device).integerBits === 32;

export const HOST: Target = { device: 'cpu', half: false };

/**
 * A small tensor whose elements JavaScript holds, such as a shape. Reading one never waits for a GPU, and is allowed
 * while `compile` traces.
 */
export class Literal {
  /** A constant's copy on the model's device, if a node there takes it. */
  placed: Tensor | undefined;
  #numbers: number[] | undefined;
  #key: string | undefined;

  constructor(
    readonly elements: TypedArray,
    readonly dtype: DType,
    readonly shape: number[],
  ) {}

  get [GUARDED](): true {
    return true;
  }

  static of(source: Tensor | Literal): Literal {
    return source instanceof Literal ? source : new Literal(source.toTypedArray(), source.dtype, source.shape);
  }

  static integers(values: readonly number[], shape = [values.length]): Literal {
    return new Literal(BigInt64Array.from(values, BigInt), 'int64', shape);
  }

  static flag(value: boolean): Literal {
    return new Literal(Uint8Array.of(Number(value)), 'bool', []);
  }

  /** Integers beyond 2⁵³ are rounded, which leaves ONNX's "to the end" markers as large as they need to be. */
  numbers(): number[] {
    this.#numbers ??= Array.from(this.elements as ArrayLike<number | bigint>, Number);
    return this.#numbers.slice();
  }

  /** Equal for equal literals. */
  get key(): string {
    const exact = (element: number | bigint) => (Object.is(element, -0) ? '-0' : element);
    this.#key ??= `${this.dtype}[${this.shape}]${Array.from(this.elements as ArrayLike<number | bigint>, exact)}`;
    return this.#key;
  }

  toTensor(target: Target): Tensor {
    const made = tensor(this.elements, this.dtype, 'cpu', this.shape);
    return target.device === 'cpu' ? made : toWeight(made, target);
  }
}

/** A tensor, a sequence of them, or an optional that is empty. */
export type Value = Tensor | Literal | Tensor[] | null;

/** Whether reading a value, or moving it, could have to wait. */
export const isOnGpu = (value: Value): boolean =>
  Array.isArray(value) ? value.some(isOnGpu) : value instanceof Tensor && !capabilities(value.device).hasHostMemory;

/** The values of one run, by id. */
export type Frame = (Value | undefined)[];

/** The dtype in which a target stores weights and the values between nodes. */
export function storedType(dtype: DType, { device, half }: Target): DType {
  const available = is32Bit(device) && dtype === 'float64' ? 'float32' : dtype;
  return half && available === 'float32' ? 'float16' : available;
}

/** The distinct elements of an `int64` value that 32 bits cannot hold. */
export function wideIntegersOf(value: Tensor | Literal | undefined): bigint[] {
  if (value?.dtype !== 'int64') return [];
  const elements = Literal.of(value).elements as BigInt64Array;
  return [...new Set(elements.filter((element) => BigInt.asIntN(32, element) !== element))];
}

/** Whether a constant on the CPU must be a literal: it is small, or the target cannot hold its values. */
export const staysOnHost = (value: Tensor | Literal, { device }: Target): boolean =>
  product(value.shape) <= MAX_LITERAL_SIZE || (is32Bit(device) && wideIntegersOf(value).length > 0);

/** A floating constant as an operand. Arithmetic is in `float32` at any precision, so only masks have to shrink. */
export function toOperand(value: number, { half }: Target): number {
  const isMask = half && Number.isFinite(value) && Math.abs(value) >= MASK_THRESHOLD;
  return isMask ? Math.sign(value) * FLOAT16_MAX : value;
}

/** Moves a constant from the CPU, and disposes of it there. Masks use the lowest float, which must stay finite. */
export function toWeight(source: Tensor, target: Target): Tensor {
  try {
    return scope(() => {
      const dtype = storedType(source.dtype, target);
      if (dtype === source.dtype) return source.to(target.device);
      const largest = dtype === 'float16' ? FLOAT16_MAX : FLOAT32_MAX;
      return source.where(source.isinf(), source.clamp(-largest, largest)).to(dtype).to(target.device);
    });
  } finally {
    source.dispose();
  }
}

/** New handles for a value, in the form that `target` stores. Disposing of them leaves the original usable. */
export function share<T extends Value>(value: T, target: Target): T {
  if (Array.isArray(value)) return value.map((each) => share(each, target)) as T;
  if (!(value instanceof Tensor)) return value;
  if (target.half && value.dtype === 'float32') return value.to('float16', target.device) as T;
  const handle = value.to(target.device);
  if (target.sharesOutputs) shareRoom(value, handle);
  return handle as T;
}

/** New handles for a value, as it is. */
export function retain<T extends Value>(value: T): T {
  if (Array.isArray(value)) return value.map(retain) as T;
  if (!(value instanceof Tensor)) return value;
  const handle = value.to();
  shareRoom(value, handle);
  return handle as T;
}

export function release(value: Value | undefined): void {
  if (Array.isArray(value)) value.forEach(release);
  else (value instanceof Literal ? value.placed : value)?.dispose();
}
