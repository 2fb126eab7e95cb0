// Operators that hold a weight of DequantizeLinear as a quantised matrix, with a row for each channel.
import { type DType, scope, type Tensor, zerosLike } from '../../index.js';
import { quantizedEmbedding } from '../../quantized.js';
import type { Call } from '../call.js';
import { fail } from '../errors.js';
import type { Operators } from '../operator.js';
import { bitsOf, partsOf, wordsOf } from './block-quantised.js';
import { padDimensions, wrapIndices } from './common.js';

/** A reduction widens its input, so a large weight is examined this many elements at a time. */
const CHUNK_ELEMENTS = 1 << 20;

/** What makes a weight's values unsigned. */
const shiftOf = ({ dtype }: { dtype: string }, bits: number): number => (dtype === 'int8' ? 2 ** (bits - 1) : 0);

/** Whether the values are those of `int4` or `uint4`, which the loader widens to bytes. */
export function fitsFourBits(values: Tensor): boolean {
  const lowest = -shiftOf(values, 4);
  const fits = (chunk: Tensor) => Number(chunk.amin().item()) >= lowest && Number(chunk.amax().item()) < lowest + 16;
  return scope(() => values.split(Math.ceil(CHUNK_ELEMENTS / values.size(1))).every(fits));
}

function packedCodes(call: Call): Tensor {
  const [values, bits, blockSize] = [call.input(), bitsOf(call), call.number('block_size')];
  const padding = Math.ceil(values.size(1) / blockSize) * blockSize - values.size(1);
  const codes = padDimensions(values.to('uint8').add(shiftOf(values, bits)), 1, [[0, padding]]);
  if (bits === 8) return wordsOf(call, codes);
  const [low, high] = codes.unflatten(1, [-1, 2]).unbind(-1) as [Tensor, Tensor];
  return wordsOf(call, high.bitwiseLeftShift(4).bitwiseOr_(low));
}

/** A scale or a zero point for each block of each row. */
function forEachBlock(call: Call, parameter: Tensor): Tensor {
  const shape = [call.number('N'), Math.ceil(call.number('K') / call.number('block_size'))];
  return (parameter.numel() === 1 ? parameter.reshape([]).expand(shape) : parameter.reshape(shape))
    .float()
    .contiguous();
}

function packedOffsets(call: Call): Tensor {
  const [scales, zeroPoint] = [call.input(1), call.optional(2)];
  const levels = zeroPoint ? forEachBlock(call, zeroPoint) : zerosLike(scales);
  return levels
    .add(shiftOf(call.peek(), bitsOf(call)))
    .mul(scales)
    .neg();
}

/** Gather of a table's rows. */
function packedRows(call: Call): Tensor {
  const indices = call.input();
  if (indices.dtype !== 'int64' && indices.dtype !== 'int32') fail('INVALID_DTYPE', 'indices must be int32 or int64');
  const rows = quantizedEmbedding(wrapIndices(indices, call.number('N')), partsOf(call));
  return rows.narrow(-1, 0, call.number('K')).to(call.string('dtype') as DType);
}

export const packedWeightParts: Operators = {
  PackedCodes: packedCodes,
  PackedScales: (call) => forEachBlock(call, call.input()),
  PackedOffsets: packedOffsets,
  PackedRows: packedRows,
};
