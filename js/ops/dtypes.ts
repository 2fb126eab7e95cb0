// Facts about dtypes, and the defaults of the factories.
import { describe, TensorweftError } from '../errors.js';
import { defaults, getDefaultDtype } from '../runtime/defaults.js';
import { NativeFunction } from '../runtime/message.js';
import { itemSize, STORAGE_ARRAYS } from '../runtime/transfer.js';
import { Tensor } from '../tensor.js';
import { type Device, type DType, isFloating, partOf } from '../types.js';
import { opReturning } from './op.js';
import { kind, operand, refuse } from './parameters.js';

export { getDefaultDevice, getDefaultDtype } from '../runtime/defaults.js';

/** The properties of a floating dtype. */
export interface FloatInfo {
  dtype: DType;
  bits: number;
  /** The gap between 1 and the next value. */
  eps: number;
  min: number;
  max: number;
  /** The smallest positive normal value, as is `tiny`. */
  smallestNormal: number;
  tiny: number;
  /** The smallest power of ten that is not below `eps`. */
  resolution: number;
}

/** The range of an integer dtype. */
export interface IntegerInfo<Bound = number | bigint> {
  dtype: DType;
  bits: number;
  min: Bound;
  max: Bound;
}

/** The bits of each floating dtype's fraction. */
const FRACTION_BITS = new Map<unknown, number>([
  ['float16', 10],
  ['bfloat16', 7],
  ['float32', 23],
  ['float64', 52],
]);

function refuseDtype(caller: string, dtype: unknown, expected: string): never {
  throw new TensorweftError('INVALID_DTYPE', `${caller}: ${describe(dtype)} is not ${expected} dtype`);
}

const bitsOf = (dtype: DType) => 8 * itemSize(dtype);

/** The precision and range of a floating dtype, of a complex one's parts, or of the default one. */
export function finfo(dtype: DType = getDefaultDtype()): FloatInfo {
  if (dtype !== partOf(dtype)) return finfo(partOf(dtype));
  const fraction = FRACTION_BITS.get(dtype) ?? refuseDtype('finfo', dtype, 'a floating');
  const bits = bitsOf(dtype);
  const bias = 2 ** (bits - fraction - 2) - 1;
  const [eps, tiny] = [2 ** -fraction, 2 ** (1 - bias)];
  const max = (2 - eps) * 2 ** bias;
  const resolution = Number(`1e${Math.ceil(Math.log10(eps))}`);
  return { dtype, bits, eps, min: -max, max, smallestNormal: tiny, tiny, resolution };
}

/** The range of an integer dtype. The bounds of `int64` are bigints. */
export function iinfo<D extends DType>(dtype: D): IntegerInfo<D extends 'int64' ? bigint : number> {
  if (!/^u?int/.test(dtype) || !Object.hasOwn(STORAGE_ARRAYS, dtype)) refuseDtype('iinfo', dtype, 'an integer');
  const bits = bitsOf(dtype);
  const min = dtype.startsWith('u') ? 0n : -(2n ** BigInt(bits - 1));
  const bound = (value: bigint) => (bits === 64 ? value : Number(value)) as never;
  return { dtype, bits, min: bound(min), max: bound(min + 2n ** BigInt(bits) - 1n) };
}

/** Whether a value is a tensor. */
export const isTensor = (obj: unknown): obj is Tensor => obj instanceof Tensor;

/** Whether a tensor's dtype is floating. */
export function isFloatingPoint(input: Tensor): boolean {
  if (!isTensor(input)) refuse('isFloatingPoint', `input is ${describe(input)}, but must be a tensor`);
  return isFloating(input.dtype);
}

/** Whether a tensor's dtype is complex. */
export function isComplex(input: Tensor): boolean {
  if (!isTensor(input)) refuse('isComplex', `input is ${describe(input)}, but must be a tensor`);
  return input.isComplex();
}

/** The smallest dtype that holds the values of both. */
export const promoteTypes = opReturning<DType>()('promoteTypes', [kind<DType>()('type1'), kind<DType>()('type2')]);
/** The dtype that arithmetic on the two operands gives. */
export const resultType = opReturning<DType>()('resultType', [operand('tensor'), operand('other')]);

const setDefaultFloat = new NativeFunction('set_default_dtype', 'setDefaultDtype');
const empty = new NativeFunction<Tensor>('empty', 'setDefaultDevice', ['size', 'dtype', 'device']);

/** Sets the dtype of factories, of new modules, of numbers in `tensor`, and of floating results from integers. */
export function setDefaultDtype(dtype: DType): void {
  if (!FRACTION_BITS.has(dtype)) refuseDtype('setDefaultDtype', dtype, 'a floating');
  setDefaultFloat.call([dtype]);
  defaults.dtype = dtype;
}

/** Sets the device of factories and of new modules. Null means `'cpu'`. */
export function setDefaultDevice(device: Device | null): void {
  empty.call([[0], 'float32', device ?? 'cpu']).dispose(); // Refuses a device that is not available.
  defaults.device = device ?? 'cpu';
}
