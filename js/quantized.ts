import { describe } from './errors.js';
import { customOp, nativeOp } from './ops/op.js';
import { kind, number, refuse, tensor } from './ops/parameters.js';
import { DISPOSE, HandleGroup, scope } from './runtime/lifetime.js';
import { NativeFunction } from './runtime/message.js';
import type { Tensor } from './tensor.js';
import type { Device } from './types.js';

/** The bits in each code of a quantised matrix. */
export type Bits = 2 | 4 | 8;

/** The tensors that a quantised matrix is made of. An element's value is `scale × code + offset`. */
export interface QuantizedParts {
  /** `uint32` [rows, columns × bits / 32], with each word's first code in its lowest bits. */
  readonly codes: Tensor;
  /** [rows, columns / groupSize], in `float32`, `float16` or `bfloat16`. */
  readonly scales: Tensor;
  /** Like `scales`. */
  readonly offsets: Tensor;
  readonly bits: Bits;
}

const checkParts = new NativeFunction<[number, number, number]>('check_quantized', 'QuantizedTensor', ['the parts']);
const dequantize = new NativeFunction<Tensor>('dequantize', 'dequantize');
const linear = new NativeFunction<Tensor>('quantized_linear', 'linear', ['input', 'weight', 'bias']);
const embedding = new NativeFunction<Tensor>('quantized_embedding', 'embedding', ['input', 'weight']);

const nativeParts = ({ codes, scales, offsets, bits }: QuantizedParts) => [codes, scales, offsets, bits];

/** input × weightᵀ + bias. Unless it is `exact`, a device may round the input to 8 bits. */
export const quantizedLinear = (input: unknown, weight: QuantizedParts, bias: unknown, exact: boolean): Tensor =>
  linear.call([input, nativeParts(weight), bias, exact]);

/** The rows that `indices` lists, in `float32`. */
export const quantizedEmbedding = (indices: unknown, weight: QuantizedParts): Tensor =>
  embedding.call([indices, nativeParts(weight)]);

/**
 * A weight matrix in few bits, for `linear` and `embedding`. Scopes and `tw.keep` treat it as they do a tensor.
 */
export class QuantizedTensor extends HandleGroup implements QuantizedParts {
  readonly codes: Tensor;
  readonly scales: Tensor;
  readonly offsets: Tensor;
  readonly bits: Bits;
  /** How many consecutive elements of a row share a scale and an offset. */
  readonly groupSize: number;
  /** The shape of the matrix that it stands for. */
  readonly shape: readonly number[];

  /** Wraps existing parts, without copying them. `tw.quantize` makes one from a weight. */
  constructor(parts: QuantizedParts) {
    super();
    if (typeof parts !== 'object' || parts === null)
      refuse('QuantizedTensor', `expected its parts, but got ${describe(parts)}`);
    const [rows, columns, groupSize] = checkParts.call([nativeParts(parts)]);
    this.shape = Object.freeze([rows, columns]);
    this.groupSize = groupSize;
    ({ codes: this.codes, scales: this.scales, offsets: this.offsets, bits: this.bits } = parts);
  }

  get device(): Device {
    return this.codes.device;
  }

  /** @internal */
  get handles(): Tensor[] {
    return [this.codes, this.scales, this.offsets];
  }

  /** The same matrix on `device`. */
  to(device: Device): QuantizedTensor {
    return scope(() => {
      const [codes, scales, offsets] = this.handles.map((part) => part.to({ device })) as [Tensor, Tensor, Tensor];
      return new QuantizedTensor({ codes, scales, offsets, bits: this.bits });
    });
  }

  /** The values, in `float32`. */
  dequantize(): Tensor {
    return dequantize.call([nativeParts(this)]);
  }

  /** Disposes of its three tensors. */
  dispose(): void {
    for (const part of this.handles) part.dispose();
  }

  [DISPOSE](): void {
    this.dispose();
  }
}

const QUANTIZE = [tensor('weight'), kind<Bits>()('bits', 4), number('groupSize', 32)] as const;
const quantizeParts = nativeOp<[Tensor, Tensor, Tensor]>('quantize', QUANTIZE);

/** Rounds each group of a matrix's rows to 2^bits levels, evenly spaced from the group's minimum to its maximum. */
export const quantize = customOp('quantize', QUANTIZE, (values): QuantizedTensor => {
  const [codes, scales, offsets] = quantizeParts.call(values);
  return new QuantizedTensor({ codes, scales, offsets, bits: values[1] as Bits });
});
