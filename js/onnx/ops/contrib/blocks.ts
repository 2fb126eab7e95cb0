// Tables and matrices that are quantised in blocks. They stay packed, and only what a run needs is dequantised.
import { cat, scope, stack, type Tensor, tensor, where } from '../../../index.js';
import type { Call } from '../../call.js';
import { fail, malformed } from '../../errors.js';
import type { Expander, Expansions } from '../../expansion.js';
import { INT4 } from '../../format/schema.js';
import { isFourBit, unpackBytes } from '../../format/tensors.js';
import { filled, range, wrapAxis } from '../../lists.js';
import type { Operators } from '../../operator.js';
import { F, padDimensions, toComputeType, wrapIndices } from '../common.js';

/** The magnitudes of bitsandbytes' FP4 codes, in 192nds. The next eight codes are their negatives. */
const FP4 = [0, 1, 128, 192, 64, 96, 32, 48].map((level) => level / 192);

/** QLoRA's NormalFloat codes: quantiles of the normal distribution. */
const NF4 = [
  -1, -0.6961928, -0.52507305, -0.3949175, -0.28444138, -0.18477343, -0.091050036, 0, 0.0795803, 0.1609302, 0.2461123,
  0.33791524, 0.44070983, 0.562617, 0.72295684, 1,
];

const CODEBOOKS = [[...FP4, ...FP4.map((level) => -level)], NF4];

/** A matrix is dequantised this many weights at a time, which bounds the memory that a product needs. */
const CHUNK_SIZE = 2 ** 20;

function blockSizeOf(call: Call, fallback?: number): number {
  const size = call.number('block_size', fallback);
  return size >= 16 && Number.isInteger(Math.log2(size)) ? size : malformed('block_size must be a power of 2, from 16');
}

/** The codes are not evenly spaced, so no packed kernel can multiply by them. */
function codebookProduct(call: Call): Tensor {
  const [x, packed, scales] = call.take(3);
  const [rows, columns, blockSize] = [call.number('N'), call.number('K'), blockSizeOf(call)];
  const levels = CODEBOOKS[call.number('quant_type')] ?? malformed('quant_type must be 0, for FP4, or 1, for NF4');
  if (columns < 1 || packed.numel() !== Math.ceil((rows * columns) / 2)) {
    fail('SHAPE_MISMATCH', `${packed.numel()} bytes do not hold a matrix of ${rows} by ${columns}`);
  }
  const codebook = tensor(levels, 'float32', x.device);
  // The two weights that each byte stands for, the high bits first.
  const pairs = stack([codebook.repeatInterleave(16), codebook.repeat(16)], 1);
  // Blocks run on from one row to the next, so a chunk has a whole number of them if it has that number of rows.
  const step = Math.ceil(CHUNK_SIZE / columns / blockSize) * blockSize;
  const chunk = (first: number) => {
    const [count, start] = [Math.min(step, rows - first), first * columns];
    const blockCount = Math.ceil((count * columns) / blockSize);
    const bytes = packed.flatten().narrow(0, start / 2, Math.ceil((count * columns) / 2));
    const whole = padDimensions(bytes.int(), 0, [[0, (blockCount * blockSize) / 2 - bytes.numel()]]);
    const blocks = pairs.indexSelect(0, whole).view(blockCount, blockSize);
    const weights = blocks.mul(scales.reshape(-1, 1).narrow(0, start / blockSize, blockCount)).flatten();
    return F.linear(toComputeType(x), weights.narrow(0, 0, count * columns).view(count, columns));
  };
  const parts = range(0, Math.ceil(rows / step)).map((index) => scope(() => chunk(index * step)));
  return cat(parts, -1).to(x.dtype);
}

/** Packs 4-bit values, which the loader has widened, in pairs along the last dimension. */
function packNibbles(call: Call): Tensor {
  const levels = call.input().add(call.number('offset')).to('uint8');
  const even = padDimensions(levels, levels.ndim - 1, [[0, levels.size(-1) % 2]]);
  const [low, high] = even.unflatten(-1, [even.size(-1) / 2, 2]).unbind(-1) as [Tensor, Tensor];
  return low.bitwiseOr(high.bitwiseLeftShift(4));
}

/**
 * GatherBlockQuantized, on `bits`-bit fields that have had `offset` added. The last dimension has `columns` of them.
 * Zero points are fields of `zero_point_bits`, and are `zero_point` if there are none.
 */
function gatherBlocks(call: Call): Tensor {
  const [[data, given, scales], zeroPoints] = [call.take(3), call.optional(3)];
  const axisOf = (name: string, fallback: number) => wrapAxis(call.number(name, fallback), data.ndim);
  const [axis, blockAxis, blockSize] = [axisOf('gather_axis', 0), axisOf('quantize_axis', 1), blockSizeOf(call, 128)];
  const [bits, size, last] = [call.number('bits'), data.size(axis), data.ndim - 1];
  if (bits < 8 && axis === last) fail('UNSUPPORTED', 'packed bytes cannot be gathered along their last axis');

  const wrapped = wrapIndices(given.flatten(), size);
  const indices = wrapped.clamp(0, size - 1);
  const blockIndices = axis === blockAxis ? indices.div(blockSize, 'floor') : indices;
  const fields = (bytes: Tensor, width: number, count: number) =>
    (width < 8 ? unpackBytes(bytes, width).narrow(-1, 0, count) : bytes).float();
  const levels = fields(data.indexSelect(axis, indices), bits, call.number('columns', (data.size(-1) * 8) / bits));
  const perElement = (perBlock: Tensor) =>
    axis === blockAxis
      ? perBlock
      : perBlock.repeatInterleave(blockSize, blockAxis).narrow(blockAxis, 0, levels.size(blockAxis));

  const zero = zeroPoints
    ? perElement(fields(zeroPoints.indexSelect(axis, blockIndices), call.number('zero_point_bits'), scales.size(-1)))
    : call.number('zero_point');
  const values = levels
    .sub(call.number('offset'))
    .sub(zero)
    .mul(perElement(scales.indexSelect(axis, blockIndices)));
  // An index that is out of range gives zeros.
  const isValid = wrapped.eq(indices).reshape(-1, ...filled(last - axis, 1));
  return where(isValid, values, 0)
    .to(scales.dtype)
    .reshape(levels.shape.toSpliced(axis, 1, ...given.shape));
}

function expandGather(node: Expander): void {
  const table = node.linkage.tensorOf(node.id(0));
  const gather = (data: number, layout: Record<string, number>) =>
    node.emit('GatherBlocks', node.ids.with(0, data), { ...node.attributes, offset: 0, ...layout });
  if (!table || !isFourBit(table)) {
    const bits = node.number('bits', 4);
    if (![2, 4, 8].includes(bits)) fail('UNSUPPORTED', `a table can have 2, 4 or 8 bits, not ${bits}`);
    gather(node.id(0), { bits, zero_point_bits: bits, zero_point: 2 ** (bits - 1) });
    return;
  }
  const { dims, dataType } = table;
  const layout = { zero_point_bits: 8, zero_point: 0 };
  if (wrapAxis(node.number('gather_axis', 0), dims.length) === dims.length - 1) {
    gather(node.id(0), { ...layout, bits: 8 });
    return;
  }
  const offset = dataType === INT4 ? 8 : 0;
  gather(node.emit('PackNibbles', [node.id(0)], { offset }), { ...layout, bits: 4, offset, columns: dims.at(-1) ?? 0 });
}

export const blocks: Operators = { MatMulBnb4: { lower: codebookProduct, frozen: [2] } };

export const blockParts: Operators = { GatherBlocks: { lower: gatherBlocks, frozen: [2] }, PackNibbles: packNibbles };

export const blockExpansions: Expansions = { GatherBlockQuantized: expandGather };
