// Copies elements between ONNX Runtime's typed arrays and Tensorweft's tensors.
import { Tensor as OrtTensor } from 'onnxruntime-common';
import type { DType, Tensor, TypedArray } from '../index.js';
import { bytesOf } from '../io/elements.js';
import { fail } from '../onnx/errors.js';
import { convertLater, fromBytes, STORAGE_ARRAYS } from '../runtime/transfer.js';
import { partOf } from '../types.js';

export function dtypeOf(type: string): DType {
  return Object.hasOwn(STORAGE_ARRAYS, type) ? (type as DType) : fail('UNSUPPORTED', `${type} is not supported`);
}

/** A CPU tensor. Only bytes are copied, so `float16` may be a Float16Array or the bits in a Uint16Array. */
export const fromElements = (data: ArrayBufferView, shape: readonly number[], dtype: DType): Tensor =>
  fromBytes('Tensor', data, shape, dtype);

/** A CPU tensor's elements. As in ONNX Runtime, `float16` is a Float16Array where the engine has them, or else bits. */
export function elementsOf(tensor: Tensor): TypedArray {
  if (tensor.dtype !== 'float16') return tensor.toTypedArray();
  const Halves = (globalThis as { Float16Array?: Uint16ArrayConstructor }).Float16Array ?? Uint16Array;
  return new Halves(bytesOf('Tensor', tensor).buffer);
}

/** The same for a tensor on any device, without blocking. */
export async function downloadElements(tensor: Tensor): Promise<TypedArray> {
  if (tensor.device === 'cpu') return elementsOf(tensor);
  if (tensor.dtype !== 'float16') return tensor.read();
  const host = await convertLater(tensor, null, 'cpu');
  try {
    return elementsOf(host);
  } finally {
    host.dispose();
  }
}

/** An ONNX Runtime tensor whose elements are not in a typed array yet. Subclasses say how to get them. */
export class UnreadTensor extends (OrtTensor as unknown as new (type: string, data: TypedArray) => OrtTensorFields) {
  constructor(tensor: Tensor) {
    const { dtype, shape } = tensor;
    super(dtype, new STORAGE_ARRAYS[partOf(dtype)](new ArrayBuffer(0), 0, 0));
    Object.assign(this, { dims: shape, size: tensor.numel(), cpuData: undefined });
  }
}

/** The members of onnxruntime-common's class that subclasses use, some of which its types hide. */
export declare class OrtTensorFields {
  readonly type: OrtTensor.Type;
  readonly dims: readonly number[];
  protected cpuData: TypedArray | undefined;
  protected dataLocation: OrtTensor.DataLocation;
  protected downloader?: () => Promise<TypedArray>;
  protected disposer?: () => void;
  protected ensureValid(): void;
  get location(): OrtTensor.DataLocation;
  get data(): TypedArray;
  get gpuBuffer(): unknown;
  dispose(): void;
}
