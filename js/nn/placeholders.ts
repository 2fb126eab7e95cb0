// Parameters that have a shape, a dtype and a device, but no memory yet. A placeholder is one NaN, expanded.
import { full } from '../ops/creation.js';
import { contiguous } from '../ops/tensor-only.js';
import { detach } from '../ops/views.js';
import { scope } from '../runtime/lifetime.js';
import { nativeFunction } from '../runtime/message.js';
import { Tensor } from '../tensor.js';
import { type Device, type DType, isFloating } from '../types.js';

/** Makes a leaf share the elements of `source`, and take its dtype and device. It stays the same object. */
export const setData = nativeFunction<[leaf: Tensor, source: Tensor], void>('set_data', 'loadStateDict');

/** The methods that need no elements. */
const DESCRIPTIVE_METHODS = [
  'constructor',
  'dim',
  'numel',
  'size',
  'elementSize',
  'isComplex',
  'isFloatingPoint',
  'registerHook',
  'requiresGrad_',
  'toString',
  'dispose',
];

const placeholders = new WeakSet<Tensor>();
let isSkipping = false;

export const isPlaceholder = (tensor: Tensor): boolean => placeholders.has(tensor);

/** Whether a constructor is running under `skipInit`. */
export const isSkippingInit = (): boolean => isSkipping;

/** A tensor of any shape that stores one element. */
export function expandedScalar(shape: readonly number[], dtype: DType, device: Device): Tensor {
  return scope(() => full([], isFloating(dtype) ? Number.NaN : 0, { dtype, device }).expand(shape));
}

/** Lets go of a leaf's elements. */
export function makePlaceholder(leaf: Tensor, dtype = leaf.dtype, device = leaf.device): void {
  scope(() => setData(leaf, expandedScalar(leaf.shape, dtype, device)));
  placeholders.add(leaf);
}

/** Gives a leaf, which may be a placeholder, the elements of `source` without copying them. */
export function adopt(leaf: Tensor, source: Tensor): void {
  setData(leaf, source);
  placeholders.delete(leaf);
}

/** Gives a placeholder its memory, full of NaNs. Any other tensor is left alone. */
export function allocate(tensor: Tensor): void {
  if (placeholders.has(tensor)) scope(() => adopt(tensor, contiguous(detach(tensor))));
}

/**
 * Overrides the tensor methods on `prototype`, so that a placeholder gets its memory before anything can write to it,
 * directly or through a view.
 */
export function allocateOnFirstUse(prototype: Tensor): void {
  for (const name of Object.getOwnPropertyNames(Tensor.prototype)) {
    const descriptor = Object.getOwnPropertyDescriptor(Tensor.prototype, name);
    const inherited = descriptor?.value;
    if (typeof inherited !== 'function' || DESCRIPTIVE_METHODS.includes(name) || Object.hasOwn(prototype, name))
      continue;
    function method(this: Tensor, ...args: unknown[]): unknown {
      if (!placeholders.has(this)) return inherited.apply(this, args);
      allocate(this);
      try {
        return inherited.apply(this, args);
      } finally {
        // What a constructor writes is an initial value, which is not wanted.
        if (isSkipping) makePlaceholder(this);
      }
    }
    Object.defineProperty(prototype, name, { ...descriptor, value: Object.assign(method, inherited) });
  }
  const data = Object.getOwnPropertyDescriptor(Tensor.prototype, 'data');
  function setOwnData(this: Tensor, value: Tensor): void {
    data?.set?.call(this, value);
    placeholders.delete(this);
  }
  Object.defineProperty(prototype, 'data', { ...data, set: setOwnData });
}

/** Runs `construct`, during which every new parameter is a placeholder. */
export function skippingInit<T>(construct: () => T): T {
  const wasSkipping = isSkipping;
  isSkipping = true;
  try {
    return construct();
  } finally {
    isSkipping = wasSkipping;
  }
}
