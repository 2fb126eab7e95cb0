import type { Tensor } from './tensor.js';

/** The type of a tensor's elements. */
export type DType =
  | 'bool'
  | 'uint8'
  | 'int8'
  | 'uint16'
  | 'int16'
  | 'uint32'
  | 'int32'
  | 'int64'
  | 'float16'
  | 'bfloat16'
  | 'float32'
  | 'float64'
  | 'complex64'
  | 'complex128';

/** @internal */
export const isFloating = (dtype: string): boolean => /^b?float/.test(dtype);

/** @internal */
export type RealDType = Exclude<DType, 'complex64' | 'complex128'>;

/** @internal */
export const isComplexType = (dtype: unknown): boolean => dtype === 'complex64' || dtype === 'complex128';

/** @internal Whether a tensor of this dtype can have a gradient. */
export const isDifferentiable = (dtype: string): boolean => isFloating(dtype) || isComplexType(dtype);

/** @internal The dtype of a complex dtype's parts. Any other dtype is its own. */
export const partOf = (dtype: DType): RealDType =>
  dtype === 'complex64' ? 'float32' : dtype === 'complex128' ? 'float64' : dtype;

/** @internal The complex dtype that holds the values of a floating one. */
export const complexOf = (dtype: DType): DType => (partOf(dtype) === 'float64' ? 'complex128' : 'complex64');

/** Where a tensor's elements live. */
export type Device = 'cpu' | 'webgl' | 'webgpu';

/** @internal In the order of `Device` in cpp/core/storage.h. */
export const DEVICES = ['cpu', 'webgl', 'webgpu'] as const;

/** @internal */
export const isDevice = (value: unknown): value is Device => DEVICES.includes(value as Device);

/** How a tensor's elements are stored: dense (`strided`), or sparse in COO or CSR form. */
export type Layout = 'strided' | 'sparse_coo' | 'sparse_csr';

/** A single value. A safe integer counts as a Python `int`, and any other number as a `float`. */
export type Scalar = number | bigint | boolean;

/** A tensor, or a single value that broadcasts like one. */
export type Operand = Tensor | Scalar;

/** One integer, or several. */
export type Ints = number | readonly number[];

/** A value, or arrays of it nested to any depth. */
export type Nested<T> = T | readonly Nested<T>[];

export type TypedArray =
  | Uint8Array
  | Int8Array
  | Uint16Array
  | Int16Array
  | Uint32Array
  | Int32Array
  | BigInt64Array
  | Float32Array
  | Float64Array;
