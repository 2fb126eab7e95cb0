// Tables and matrices that are quantised in blocks. They are kept as 32-bit words, because a GPU may spend a word on
// each byte, and only what a run needs is dequantised.
import { cat, scope, stack, type Tensor, tensor, where, zeros } from '../../../index.js';
import type { Call } from '../../call.js';
import { fail, malformed } from '../../errors.js';
import type { Attributes, Expander, Expansions } from '../../expansion.js';
import { INT4 } from '../../format/schema.js';
import { isFourBit, unpackBytes } from '../../format/tensors.js';
import type { Id } from '../../graph.js';
import { filled, item, range, wrapAxis } from '../../lists.js';
import type { Operators } from '../../operator.js';
import { F, iota, padDimensions, toComputeType, wrapIndices } from '../common.js';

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

/** Packs the last dimension's values, plus `offset`, into words as fields of `bits` bits, the lowest first. */
function packWords(call: Call): Tensor {
  const [values, bits] = [call.input(), call.number('bits')];
  const [perWord, wordCount] = [32 / bits, Math.ceil((values.size(-1) * bits) / 32)];
  const words = zeros(values.shape.with(-1, wordCount), 'uint32', values.device);
  for (const place of range(0, perWord)) {
    scope(() => {
      const fields = values.at('...', `${place}::${perWord}`).add(call.number('offset', 0)).to('uint32');
      words.narrow(-1, 0, fields.size(-1)).bitwiseOr_(fields.bitwiseLeftShift_(place * bits));
    });
  }
  return words;
}

/** The fields of `bits` bits in the words of the last dimension. */
function fieldsOf(words: Tensor, bits: number): Tensor {
  const shifts = iota(32 / bits, words, 'uint32').mul(bits);
  return words
    .unsqueeze(-1)
    .bitwiseRightShift(shifts)
    .bitwiseAnd(2 ** bits - 1)
    .flatten(-2);
}

/** The codes are not evenly spaced, so no packed kernel can multiply by them. */
function codebookProduct(call: Call): Tensor {
  const [x, words, scales] = call.take(3);
  const [rows, columns, blockSize] = [call.number('N'), call.number('K'), blockSizeOf(call)];
  const levels = CODEBOOKS[call.number('quant_type')] ?? malformed('quant_type must be 0, for FP4, or 1, for NF4');
  if (columns < 1 || words.numel() !== Math.ceil((rows * columns) / 8)) {
    fail('SHAPE_MISMATCH', `the packed weights do not hold a matrix of ${rows} by ${columns}`);
  }
  const codebook = tensor(levels, 'float32', x.device);
  // The two weights that each byte stands for, the high bits first.
  const pairs = stack([codebook.repeatInterleave(16), codebook.repeat(16)], 1);
  // Blocks run on from one row to the next, so a chunk has a whole number of them if it has that number of rows.
  const step = Math.ceil(CHUNK_SIZE / columns / blockSize) * blockSize;
  const chunk = (first: number) => {
    const [count, start] = [Math.min(step, rows - first), first * columns];
    const blockCount = Math.ceil((count * columns) / blockSize);
    const part = words.narrow(0, start / 8, Math.ceil((count * columns) / 8));
    const bytes = fieldsOf(padDimensions(part, 0, [[0, (blockCount * blockSize) / 8 - part.numel()]]), 8);
    const blocks = pairs.indexSelect(0, bytes.int()).view(blockCount, blockSize);
    const weights = blocks.mul(scales.reshape(-1, 1).narrow(0, start / blockSize, blockCount)).flatten();
    return F.linear(toComputeType(x), weights.narrow(0, 0, count * columns).view(count, columns));
  };
  const parts = range(0, Math.ceil(rows / step)).map((index) => scope(() => chunk(index * step)));
  return cat(parts, -1).to(x.dtype);
}

/**
 * GatherBlockQuantized, on words whose fields of `bits` bits have had `offset` added, or with no `bits` on plain values.
 * The last input is the table's shape in the file, where an element has `per_element` values, as one of the zero points
 * does. Without those, the zero point is `zero_point`.
 */
function gatherBlocks(call: Call): Tensor {
  const [[data, given, scales], zeroPoints] = [call.take(3), call.optional(3)];
  const axisOf = (name: string, fallback: number) => wrapAxis(call.number(name, fallback), data.ndim);
  const [axis, blockAxis, blockSize] = [axisOf('gather_axis', 0), axisOf('quantize_axis', 1), blockSizeOf(call, 128)];
  const [bits, perElement, size, last] = [
    call.number('bits'),
    call.number('per_element'),
    data.size(axis),
    data.ndim - 1,
  ];
  if (bits > 0 && axis === last) fail('UNSUPPORTED', 'packed bytes cannot be gathered along their last axis');

  const wrapped = wrapIndices(given.flatten(), size);
  const indices = wrapped.clamp(0, size - 1);
  const blockIndices = axis === blockAxis ? indices.div(blockSize, 'floor') : indices;
  const rows = data.indexSelect(axis, indices);
  const levels = (bits > 0 ? fieldsOf(rows, bits).narrow(-1, 0, item(call.list(4), last) * perElement) : rows).float();
  const forEachLevel = (perBlock: Tensor) =>
    axis === blockAxis
      ? perBlock
      : perBlock.repeatInterleave(blockSize, blockAxis).narrow(blockAxis, 0, levels.size(blockAxis));
  const unpack = (points: Tensor) =>
    perElement > 1 ? unpackBytes(points, bits).narrow(-1, 0, scales.size(-1)) : points;

  const zero = zeroPoints
    ? forEachLevel(unpack(zeroPoints.indexSelect(axis, blockIndices)))
    : call.number('zero_point');
  const values = levels
    .sub(call.number('offset'))
    .sub(zero)
    .mul(forEachLevel(scales.indexSelect(axis, blockIndices)));
  // An index that is out of range gives zeros.
  const isValid = wrapped.eq(indices).reshape(-1, ...filled(last - axis, 1));
  return where(isValid, values, 0)
    .to(scales.dtype)
    .reshape(levels.shape.toSpliced(axis, 1, ...given.shape));
}

function expandGather(node: Expander): void {
  const table = node.linkage.tensorOf(node.id(0));
  const gather = (data: Id, layout: Attributes) => {
    const inputs = [data, node.id(1), node.id(2), node.optionalId(3), node.emit('Shape', [node.id(0)])];
    node.emit('GatherBlocks', inputs, { ...node.attributes, offset: 0, per_element: 1, zero_point: 0, ...layout });
  };
  if (!table || !isFourBit(table)) {
    const bits = node.number('bits', 4);
    if (![2, 4, 8].includes(bits)) fail('UNSUPPORTED', `a table can have 2, 4 or 8 bits, not ${bits}`);
    gather(node.emit('PackWords', [node.id(0)], { bits: 8 }), {
      bits,
      per_element: 8 / bits,
      zero_point: 2 ** (bits - 1),
    });
  } else if (wrapAxis(node.number('gather_axis', 0), table.dims.length) === table.dims.length - 1) {
    gather(node.id(0), { bits: 0 });
  } else {
    // The loader has widened the values to bytes.
    const layout = { bits: 4, offset: table.dataType === INT4 ? 8 : 0 };
    gather(node.emit('PackWords', [node.id(0)], layout), layout);
  }
}

function expandProduct(node: Expander): void {
  const bytes = node.emit('Reshape', [node.id(1), node.constant([-1], 'int64')]);
  node.emit('CodebookProduct', [node.id(0), node.emit('PackWords', [bytes], { bits: 8 }), node.id(2)], node.attributes);
}

export const blockParts: Operators = {
  CodebookProduct: { lower: codebookProduct, frozen: [2] },
  GatherBlocks: { lower: gatherBlocks, frozen: [2], hostInputs: [4] },
  PackWords: packWords,
};

export const blockExpansions: Expansions = { GatherBlockQuantized: expandGather, MatMulBnb4: expandProduct };
