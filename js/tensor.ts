import { Complex } from './complex.js';
import { describe, TensorweftError } from './errors.js';
import { type RemovableHandle, registerHook } from './hooks.js';
import type { TensorMethods } from './ops/methods.js';
import { type Arguments, flag, number, refuse, resolve } from './ops/parameters.js';
import { formatTensor } from './printing.js';
import { disposerOf, endLoan, Handle, isPlainObject, lend, renewLoan, track } from './runtime/lifetime.js';
import { NativeFunction, nativeFunction, wrapHandlesWith } from './runtime/message.js';
import { convertLater, itemSize, readLater, readNow } from './runtime/transfer.js';
import { warnOnce } from './runtime/warnings.js';
import {
  type Device,
  type DType,
  isComplexType,
  isDevice,
  isFloating,
  type Layout,
  type Nested,
  type TypedArray,
} from './types.js';
import { toGpuBuffer } from './webgpu/buffers.js';
import type { GpuBuffer } from './webgpu/types.js';

/** A device, a dtype, a tensor with both, or either by name. */
export type Destination = Device | DType | Tensor | { device?: Device | null; dtype?: DType | null };

/** Only the library makes tensors from handles. */
export const INTERNAL: unique symbol = Symbol('internal');

const property = <T>(name: string, caller = name) => nativeFunction<[Tensor], T>(name, caller);
const shape = property<number[]>('shape');
const strides = property<number[]>('strides', 'stride');
const storageOffset = property<number>('storage_offset', 'storageOffset');
const dtype = property<DType>('dtype');
const device = property<Device>('device');
const layout = property<Layout>('layout');
const nnz = property<number>('nnz');
const real = property<Tensor>('real');
const imag = property<Tensor>('imag');
const adjoint = property<Tensor>('adjoint', 'mH');
const requiresGrad = property<boolean>('requires_grad', 'requiresGrad');
const isLeaf = property<boolean>('is_leaf', 'isLeaf');
const grad = property<Tensor | null>('grad');
const gradIs = nativeFunction<[Tensor, Tensor], boolean>('grad_is', 'grad');
const setGrad = new NativeFunction('set_grad', 'grad', ['input', 'the value']);
const setRequiresGrad = new NativeFunction('requires_grad_', 'requiresGrad', ['input', 'the value']);
const retainGrad = property<null>('retain_grad', 'retainGrad');
const retainsGrad = property<boolean>('retains_grad', 'retainsGrad');
const assignData = new NativeFunction('assign_data', 'data', ['input', 'the value']);
const convert = new NativeFunction<Tensor>('to', 'to', ['input', 'dtype', 'device']);

const disposeOfGradient = disposerOf('the tensor whose gradient it was', 'give it to tw.keep()');

/** The dtype and device that the arguments of `to` ask for. */
export function resolveDestination(targets: Destination[]): { dtype: DType | null; device: Device | null } {
  const wanted: ReturnType<typeof resolveDestination> = { dtype: null, device: null };
  for (const target of targets) {
    if (isDevice(target)) wanted.device = target;
    else if (target instanceof Tensor) Object.assign(wanted, { dtype: target.dtype, device: target.device });
    else if (typeof target === 'string' && /^(bool|u?int|b?float|complex)/.test(target)) wanted.dtype = target;
    else if (isPlainObject(target) && Object.keys(target).every((key) => key in wanted)) {
      wanted.dtype = (target.dtype as DType | undefined) ?? wanted.dtype;
      wanted.device = (target.device as Device | undefined) ?? wanted.device;
    } else {
      const message = `to: ${describe(target)} is not 'cpu', 'webgl', 'webgpu', a dtype, a tensor or { device, dtype }`;
      throw new TensorweftError('INVALID_ARGUMENT', message);
    }
  }
  return wanted;
}

const DIMENSION = [number('dim', null)] as const;
export const TRACKING = [flag('requiresGrad', true)] as const;

function along(caller: string, values: number[], args: unknown[]): number | number[] {
  const [dim] = resolve(caller, DIMENSION, args);
  if (dim === null) return values;
  if (!Number.isInteger(dim)) refuse(caller, `dim is ${describe(dim)}, but must be an integer`);
  const value = values.at(dim as number);
  if (value !== undefined) return value;
  throw new TensorweftError('INDEX_OUT_OF_RANGE', `${caller}: a ${values.length}-d tensor has no dimension ${dim}`);
}

function exactNumber(caller: string, value: number | bigint): number {
  if (typeof value === 'number' || (value <= 2n ** 53n && value >= -(2n ** 53n))) return Number(value);
  throw new TensorweftError('LIMIT_EXCEEDED', `${caller}: ${value} is not exact as a number; use toTypedArray()`);
}

function readOnlyElement(caller: string, tensor: Tensor): TypedArray {
  if (tensor.numel() === 1 || tensor.layout !== 'strided') return readNow(caller, tensor);
  const message = `${caller}: shape [${tensor.shape.join(', ')}] is not one element; use tolist()`;
  throw new TensorweftError('SHAPE_MISMATCH', message);
}

function refuseComplex(caller: string, advice: string): never {
  throw new TensorweftError('INVALID_DTYPE', `${caller}: a complex element is not a number; use ${advice}`);
}

/**
 * Test runners compare iterables by their members' enumerable properties. A slice shows them its path and not its
 * handle, so that a tensor still equals itself and no other.
 */
function* slices(this: Tensor & { path?: string }): IterableIterator<Tensor> {
  for (let index = 0, size = this.size(0); index < size; index++) {
    const path = { value: `${this.path ?? this.handle}[${index}]`, enumerable: true };
    yield Object.defineProperties(this.select(0, index), { handle: { enumerable: false }, path });
  }
}

export interface Tensor extends TensorMethods {}

/** An array of any number of dimensions, on one device. Make one with `tw.tensor` or another factory. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: ops/methods.ts installs the interface's methods.
export class Tensor extends Handle {
  /** @internal The handle that `grad` gives, which this tensor owns. */
  gradient: Tensor | null = null;

  protected constructor(token: typeof INTERNAL, handle: number) {
    if (token !== INTERNAL) throw new TensorweftError('INVALID_ARGUMENT', 'Tensor: use tw.tensor() to make a tensor');
    super(handle);
  }

  get shape(): number[] {
    return shape(this);
  }

  get dtype(): DType {
    return dtype(this);
  }

  get device(): Device {
    return device(this);
  }

  /** How the elements are stored. */
  get layout(): Layout {
    return layout(this);
  }

  /** How many entries are stored: for a dense tensor, all its elements. */
  get nnz(): number {
    return nnz(this);
  }

  /** The number of dimensions. */
  get ndim(): number {
    return this.shape.length;
  }

  /** Whether the layout is `sparse_coo`. As in PyTorch, it is false for CSR. */
  get isSparse(): boolean {
    return this.layout === 'sparse_coo';
  }

  /** The bytes that the elements take on the CPU. */
  get nbytes(): number {
    if (this.layout === 'strided') return this.numel() * this.elementSize();
    throw new TensorweftError('INVALID_LAYOUT', 'nbytes: for a sparse tensor, add up those of its indices and values');
  }

  /** A view with the dimensions in reverse order. */
  get T(): Tensor {
    return this.ndim <= 2 ? this.t() : this.permute([...this.shape.keys()].reverse());
  }

  /** A view with the last two dimensions swapped. */
  get mT(): Tensor {
    if (this.ndim !== 1) return this.transpose(this.ndim === 0 ? 0 : -2, -1);
    throw new TensorweftError('SHAPE_MISMATCH', 'mT: expected a matrix or a batch of them, but got a 1-d tensor');
  }

  /** The conjugate, with the last two dimensions swapped. */
  get mH(): Tensor {
    return adjoint(this);
  }

  /** A view of the real parts. A real tensor is its own. */
  get real(): Tensor {
    return real(this);
  }

  /** A view of a complex tensor's imaginary parts. */
  get imag(): Tensor {
    return imag(this);
  }

  /** `detach()`. Setting it makes this tensor share another's elements, and leaves its history and identity alone. */
  get data(): Tensor {
    return this.detach();
  }

  set data(value: Tensor) {
    assignData.call([this, value]);
  }

  /** Whether gradients are computed for this tensor. It can be set on a leaf. */
  get requiresGrad(): boolean {
    return requiresGrad(this);
  }

  set requiresGrad(value: boolean) {
    setRequiresGrad.call([this, value]);
  }

  /** @internal Python's spelling would otherwise set a property that nothing reads, without a word. */
  set requires_grad(value: unknown) {
    warnOnce('Tensor: setting requires_grad has no effect; set requiresGrad');
    Object.defineProperty(this, 'requires_grad', { value, writable: true, enumerable: true, configurable: true });
  }

  /** Whether this tensor has no history, so that `backward` fills its `grad`. */
  get isLeaf(): boolean {
    return isLeaf(this);
  }

  /** The accumulated gradient. It belongs to this tensor until it is replaced, unless it is kept or returned from a scope. */
  get grad(): Tensor | null {
    const cached = this.gradient;
    if (cached && cached.handle >= 0 && gradIs(this, cached)) {
      renewLoan(cached);
      return cached;
    }
    const current = grad(this);
    if (current) lend(current);
    this.replaceGradient(current);
    return current;
  }

  set grad(value: Tensor | null) {
    setGrad.call([this, value]);
    if (value !== this.gradient) this.replaceGradient(null);
  }

  /** @internal A caller may still hold the old handle, so it joins the current scope. */
  replaceGradient(gradient: Tensor | null): void {
    if (this.gradient) endLoan(this.gradient, track);
    this.gradient = gradient;
  }

  /** Sets `requiresGrad`, and returns this tensor. */
  requiresGrad_(...args: Arguments<typeof TRACKING>): this {
    this.requiresGrad = resolve('requiresGrad_', TRACKING, args)[0] as boolean;
    return this;
  }

  /** Makes `backward` fill `grad`, though this tensor is not a leaf. */
  retainGrad(): void {
    retainGrad(this);
  }

  /** Whether this is not a leaf, and `retainGrad` has been called. */
  get retainsGrad(): boolean {
    return retainsGrad(this);
  }

  /**
   * Calls `hook` with this tensor's gradient in each backward pass. If it returns a tensor, that takes the gradient's
   * place. The gradient, and whatever the hook makes, belong to the scope in which the pass was started.
   */
  registerHook(hook: (gradient: Tensor) => unknown): RemovableHandle {
    return registerHook(this, hook);
  }

  /** Whether the dtype is floating. */
  isFloatingPoint(): boolean {
    return isFloating(this.dtype);
  }

  /** Whether the dtype is complex. */
  isComplex(): boolean {
    return isComplexType(this.dtype);
  }

  /** The bytes that one element takes on the CPU. */
  elementSize(): number {
    return itemSize(this.dtype);
  }

  /** The number of dimensions. */
  dim(): number {
    return this.ndim;
  }

  /** The number of elements. */
  numel(): number {
    return this.shape.reduce((count, size) => count * size, 1);
  }

  /** The shape, or the size of one dimension. */
  size(): number[];
  size(dim: number | { dim: number }): number;
  size(...args: unknown[]): number | number[] {
    return along('size', this.shape, args);
  }

  /** The distance in storage, in elements, between neighbours along each dimension or along one. */
  stride(): number[];
  stride(dim: number | { dim: number }): number;
  stride(...args: unknown[]): number | number[] {
    return along('stride', strides(this), args);
  }

  /** The position in storage of the first element. */
  storageOffset(): number {
    return storageOffset(this);
  }

  /** This tensor on another device, in another dtype, or both. */
  to(...destination: Destination[]): Tensor {
    const { dtype, device } = resolveDestination(destination);
    return convert.call([this, dtype, device]);
  }

  /** Like `to`, without blocking while a GPU works. The result has the elements as they are at the call, and is in no scope. */
  async toAsync(...destination: Destination[]): Promise<Tensor> {
    const { dtype, device } = resolveDestination(destination);
    return convertLater(this, dtype, device);
  }

  /** A new `GPUBuffer` with a copy of the elements in row-major order, on the device that `init` was given. It is yours to destroy. */
  toGpuBuffer(): GpuBuffer {
    return toGpuBuffer(this);
  }

  /** The only element, as a number. */
  item(): number {
    const parts = readOnlyElement('item', this);
    if (parts.length > 1) refuseComplex('item', 'complexItem()');
    return exactNumber('item', parts[0] as number | bigint);
  }

  /** The only element, as a complex number. */
  complexItem(): Complex {
    const [real = 0, imag = 0] = readOnlyElement('complexItem', this);
    return new Complex(exactNumber('complexItem', real), Number(imag));
  }

  /** The elements as nested arrays of numbers. `List` is their type, which is not checked against the shape. */
  tolist<List extends Nested<number> = Nested<number>>(): List {
    if (this.isComplex()) refuseComplex('tolist', 'tw.viewAsReal(x).tolist(), or toTypedArray()');
    const elements = readNow('tolist', this);
    let next = 0;
    const nest = ([size, ...inner]: number[]): Nested<number> =>
      size === undefined
        ? exactNumber('tolist', elements[next++] as number | bigint)
        : Array.from({ length: size }, () => nest(inner));
    return nest(this.shape) as List;
  }

  /**
   * A copy of the elements in row-major order. `int64` gives a BigInt64Array, `bool` bytes, 16-bit floats 32-bit ones, and
   * a complex dtype each element's real and imaginary parts in turn.
   */
  toTypedArray<Elements extends TypedArray = TypedArray>(): Elements {
    return readNow('toTypedArray', this) as Elements;
  }

  /** Like `toTypedArray`, without blocking while the GPU works. It gives the elements as they are at the call. */
  read<Elements extends TypedArray = TypedArray>(): Promise<Elements> {
    return readLater(this) as Promise<Elements>;
  }

  /** A view of each slice along the first dimension. A 0-d or disposed tensor is not iterable. */
  get [Symbol.iterator](): () => IterableIterator<Tensor> {
    // Test runners walk whatever has an iterator, so those have none, rather than one that throws.
    return this.handle < 0 || this.ndim === 0 ? (undefined as never) : slices;
  }

  /** The values and properties, laid out as PyTorch prints them. */
  override toString(): string {
    return formatTensor(this);
  }

  /** @internal Otherwise `x < 1` would be false, and `x * 2` NaN, without a word. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'number')
      refuse('Tensor', "JavaScript's operators do not take tensors; use item(), or an op such as lt()");
    if (hint === 'default')
      warnOnce("Tensor: JavaScript's + and == turn a tensor into a string; use add() or eq(), or for text, String(x)");
    return this.toString();
  }

  /** @internal Otherwise `JSON.stringify` would write the handle, and none of the elements. */
  toJSON(): never {
    return refuse('Tensor', 'JSON cannot hold a tensor; use tolist(), or save it with tensorweft/io');
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }

  override dispose(): void {
    super.dispose();
    if (this.gradient) endLoan(this.gradient, disposeOfGradient);
  }
}

const construct = Tensor as unknown as new (token: typeof INTERNAL, handle: number) => Tensor;
wrapHandlesWith((handle) => new construct(INTERNAL, handle));
