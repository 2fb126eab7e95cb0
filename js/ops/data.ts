// Makes tensors from JavaScript numbers, arrays and buffers.
import { Complex } from '../complex.js';
import { describe, type ErrorCode, TensorweftError } from '../errors.js';
import { getDefaultDevice, getDefaultDtype } from '../runtime/defaults.js';
import { scope } from '../runtime/lifetime.js';
import { NativeFunction } from '../runtime/message.js';
import { fromBytes, itemSize, STORAGE_ARRAYS } from '../runtime/transfer.js';
import { Tensor } from '../tensor.js';
import { complexOf, type DType, isComplexType, type Nested, partOf, type Scalar, type TypedArray } from '../types.js';
import { isBulk, uploadBulk } from '../webgpu/bulk.js';
import { customOp, factory } from './op.js';
import { anyDevice, dtype, kind, number } from './parameters.js';

/** Single values, typed arrays, or arrays of either nested to any depth; or a tensor to copy. */
export type TensorData = Nested<Scalar | TypedArray | Uint8ClampedArray> | Tensor;

const dataParameter = kind<TensorData | Nested<Scalar | Complex>>()('data');

/** Each typed array's dtype. The keys are `Symbol.toStringTag`s, because `instanceof` fails across realms. */
const ARRAY_DTYPES: Record<string, DType | undefined> = {
  Uint8Array: 'uint8',
  Uint8ClampedArray: 'uint8',
  Int8Array: 'int8',
  Uint16Array: 'uint16',
  Int16Array: 'int16',
  Uint32Array: 'uint32',
  Int32Array: 'int32',
  BigInt64Array: 'int64',
  Float16Array: 'float16',
  Float32Array: 'float32',
  Float64Array: 'float64',
};

const MAX_RANK = 12;
const MAX_NESTED_ELEMENTS = 2 ** 27;

const convert = new NativeFunction<Tensor>('to', 'tensor', ['data', 'dtype', 'device']);

const arrayDtype = (value: unknown): DType | undefined =>
  ArrayBuffer.isView(value) ? ARRAY_DTYPES[(value as TypedArray)[Symbol.toStringTag]] : undefined;
const isList = (value: unknown): value is ArrayLike<unknown> => Array.isArray(value) || arrayDtype(value) !== undefined;

function refuse(code: ErrorCode, problem: string): never {
  throw new TensorweftError(code, `tensor: ${problem}`);
}

/** The values of nested arrays in row-major order, their shape, and the dtype that they suggest. */
function flatten(data: unknown): { values: (Scalar | Complex)[]; shape: number[]; dtype: DType } {
  const shape: number[] = [];
  for (let level = data; isList(level); level = level[0]) {
    if (shape.push(level.length) > MAX_RANK)
      refuse('LIMIT_EXCEEDED', `a tensor can have at most ${MAX_RANK} dimensions`);
  }
  if (shape.reduce((count, size) => count * size, 1) > MAX_NESTED_ELEMENTS) {
    refuse(
      'LIMIT_EXCEEDED',
      `nested arrays can hold at most ${MAX_NESTED_ELEMENTS} values; use a typed array and { shape }`,
    );
  }

  const values: (Scalar | Complex)[] = [];
  const path: number[] = [];
  const found = { number: false, bigint: false, boolean: false, complex: false };
  // The dtypes of the innermost arrays. A plain array contributes `undefined`.
  const dtypes = new Set<DType | undefined>();
  const visit = (value: unknown, depth: number): void => {
    const size = shape[depth];
    const type = typeof value;
    if (size === undefined && (type === 'number' || type === 'bigint' || type === 'boolean')) {
      found[type] = true;
      values.push(value as Scalar);
    } else if (size === undefined && value instanceof Complex) {
      found.complex = true;
      values.push(value);
    } else if (isList(value) && value.length === size) {
      if (depth === shape.length - 1) dtypes.add(arrayDtype(value));
      for (let i = 0; i < size; i++) {
        path[depth] = i;
        visit(value[i], depth + 1);
      }
    } else {
      const place = `data${path
        .slice(0, depth)
        .map((index) => `[${index}]`)
        .join('')} is ${describe(value)}`;
      if (value instanceof Tensor) refuse('INVALID_ARGUMENT', `${place}; join tensors with tw.stack()`);
      if (size === undefined && !isList(value)) refuse('INVALID_ARGUMENT', `${place}, not a number, bigint or boolean`);
      refuse('SHAPE_MISMATCH', `the arrays are ragged: ${place}, which does not fit shape [${shape.join(', ')}]`);
    }
  };
  visit(data, 0);
  if (found.complex) return { values, shape, dtype: complexOf(getDefaultDtype()) };
  const suggested = found.number || values.length === 0 ? getDefaultDtype() : found.bigint ? 'int64' : 'bool';
  const [shared] = dtypes.size === 1 ? dtypes : [];
  return { values, shape, dtype: shared ?? suggested };
}

/** Throws if a value does not fit in an integer dtype, as PyTorch does, instead of letting it wrap around. */
function checkRange(values: Scalar[], dtype: DType): void {
  const [, unsigned, bits] = /^(u?)int(8|16|32|64)$/.exec(dtype) ?? [];
  if (!bits) return;
  const limit = 2 ** (Number(bits) - (unsigned ? 0 : 1));
  const lowest = unsigned ? 0 : -limit;
  const outOfRange = values.find(
    (value) =>
      !((value as number) < limit && (typeof value === 'number' ? Math.trunc(value) : (value as bigint)) >= lowest),
  );
  if (outOfRange !== undefined) refuse('INVALID_ARGUMENT', `${outOfRange} does not fit in ${dtype}`);
}

function fromNested(data: unknown, wanted: DType | null, wantedShape: number[] | null): [Tensor, DType] {
  const { values: mixed, shape, dtype: suggested } = flatten(data);
  const dtype = wanted ?? suggested;
  if (isComplexType(suggested)) {
    if (!isComplexType(dtype)) refuse('INVALID_DTYPE', `complex values do not fit in ${describe(dtype)}`);
    const parts = mixed.flatMap((value) => (value instanceof Complex ? [value.real, value.imag] : [Number(value), 0]));
    return [fromBytes('tensor', Float64Array.from(parts), wantedShape ?? shape, 'complex128'), dtype];
  }
  const values = mixed as Scalar[];
  checkRange(values, dtype);
  if (dtype === 'int64') {
    const integers = BigInt64Array.from(values, (value) =>
      BigInt(typeof value === 'number' ? Math.trunc(value) : value),
    );
    return [fromBytes('tensor', integers, wantedShape ?? shape, 'int64'), dtype];
  }
  const numbers = new Float64Array(values.length);
  for (let i = 0; i < values.length; i++) numbers[i] = Number(values[i]);
  return [fromBytes('tensor', numbers, wantedShape ?? shape, 'float64'), dtype];
}

/** The elements in their own dtype: on the CPU, or already on `device` if they can go straight there. */
function fromTypedArray(
  data: TypedArray,
  own: DType,
  wanted: DType | null,
  shape: number[] | null,
  device: unknown,
): Tensor {
  const count = Array.isArray(shape) ? shape.reduce((product, size) => product * size, 1) : null;
  const isVerbatim = (wanted ?? own) === own && (!shape || count === data.length);
  if (isVerbatim && isBulk(device, own, data.byteLength)) return uploadBulk(data, shape ?? [data.length], own);
  const isInterleaved = isComplexType(wanted) && own === partOf(complexOf(own)) && data.length / 2 === count;
  return fromBytes('tensor', data, shape ?? [data.length], isInterleaved ? complexOf(own) : own);
}

/**
 * A copy of `data`. Numbers make the default dtype, booleans `bool` and bigints `int64`; a typed array gives its own dtype.
 * If `shape` is given, the values are reshaped to it. With a complex `dtype`, an array of floats that has two for each
 * element of `shape` holds their real and imaginary parts in turn.
 */
export const tensor = factory(
  'tensor',
  [dataParameter, dtype, anyDevice, kind<readonly number[]>()('shape', null)],
  (values): Tensor =>
    scope(() => {
      const [data, wanted, device, shape] = values as [TensorData, DType | null, unknown, number[] | null];
      if (data instanceof Tensor)
        return convert.call([
          data
            .detach()
            .clone()
            .reshape(shape ?? data.shape),
          wanted,
          device,
        ]);
      const [own, target] = [arrayDtype(data), device ?? getDefaultDevice()];
      const [made, dtype] = own
        ? [fromTypedArray(data as TypedArray, own, wanted, shape, target), wanted]
        : fromNested(data, wanted, shape);
      return convert.call([made, dtype, target]);
    }),
);

/** `tensor`, except that a tensor is converted as by `to`: it keeps its history, and is copied only if need be. */
export const asTensor = customOp(
  'asTensor',
  [dataParameter, dtype, anyDevice],
  (values): Tensor =>
    values[0] instanceof Tensor ? convert.call(values, 'asTensor') : tensor(...(values as [TensorData])),
);

/**
 * A 1-d copy of `count` elements of raw little-endian data, from byte `offset`. A `count` of -1 reads to the end.
 * `bfloat16` data becomes `float32`.
 */
export const frombuffer = factory(
  'frombuffer',
  [
    kind<ArrayBufferLike | ArrayBufferView>()('buffer'),
    kind<DType>()('dtype'),
    number('count', -1),
    number('offset', 0),
  ],
  (values) => {
    const [source, dtype, count, offset] = values as [ArrayBufferLike | ArrayBufferView, DType, number, number];
    const stored = dtype === 'bool' ? 'uint8' : dtype;
    const size = Object.hasOwn(STORAGE_ARRAYS, partOf(stored)) && itemSize(stored);
    if (!size || typeof source?.byteLength !== 'number') {
      throw new TensorweftError(
        'INVALID_ARGUMENT',
        `frombuffer: expected bytes and a dtype, but got ${describe(source)} and ${describe(dtype)}`,
      );
    }
    const length = count === -1 ? (source.byteLength - offset) / size : count;
    if (
      ![length, offset].every((value) => Number.isInteger(value) && value >= 0) ||
      offset + length * size > source.byteLength
    ) {
      throw new TensorweftError(
        'INVALID_ARGUMENT',
        `frombuffer: ${source.byteLength} bytes do not hold ${length} ${dtype} elements from offset ${offset}`,
      );
    }
    const [buffer, start] = ArrayBuffer.isView(source) ? [source.buffer, source.byteOffset] : [source, 0];
    return scope(() => {
      const raw = fromBytes('frombuffer', new Uint8Array(buffer, start + offset, length * size), [length], stored);
      return raw.to(dtype === 'bfloat16' ? 'float32' : dtype);
    });
  },
);
