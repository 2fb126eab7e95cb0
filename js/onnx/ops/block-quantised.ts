// ONNX Runtime's MatMulNBits, whose weights stay packed. Its blocks of codes are a quantised matrix's groups.
import { scope, type Tensor, zeros } from '../../index.js';
import { type Bits, type QuantizedParts, quantizedLinear } from '../../quantized.js';
import type { Call } from '../call.js';
import { fail } from '../errors.js';
import { unpackBytes } from '../format/tensors.js';
import type { Operators } from '../operator.js';
import { F } from './common.js';

export const BLOCK_PRODUCT = 'com.microsoft.MatMulNBits';

/** The `accuracy_level` at which a model allows its activations to be rounded to 8 bits. */
const INT8_ACCURACY = 4;

export function bitsOf(call: Call): Bits {
  const bits = call.number('bits', 4);
  return bits === 2 || bits === 4 || bits === 8
    ? bits
    : fail('UNSUPPORTED', `weights can have 2, 4 or 8 bits, not ${bits}`);
}

/** The file's bytes of codes, as little-endian words. */
export function wordsOf(call: Call, packed: Tensor): Tensor {
  const wordsPerBlock = (call.number('block_size') * bitsOf(call)) / 32;
  const bytes = packed.reshape(call.number('N'), -1, wordsPerBlock, 4);
  const words = zeros(bytes.shape.slice(0, -1), 'uint32', bytes.device);
  for (const [place, byte] of bytes.unbind(-1).entries()) {
    scope(() => void words.bitwiseOr_(byte.to('uint32').bitwiseLeftShift_(8 * place)));
  }
  return words.flatten(1);
}

/** In `float32`, like the offsets, which 16 bits would round. */
const scalesOf = (call: Call, scales: Tensor): Tensor => scales.reshape(call.number('N'), -1).float();

function offsetsOf(call: Call, scales: Tensor, zeroPoints: Tensor | null): Tensor {
  const bits = bitsOf(call);
  if (!zeroPoints) return scales.mul(-(2 ** (bits - 1)));
  const rows = zeroPoints.reshape(scales.size(0), -1);
  const levels = bits < 8 && rows.dtype === 'uint8' ? unpackBytes(rows, bits) : rows;
  return scales.mul(levels.narrow(1, 0, scales.size(1))).neg();
}

/** The quantised matrix that follows a node's first input. */
export function partsOf(call: Call): QuantizedParts {
  return { codes: call.input(1), scales: call.input(2), offsets: call.input(3), bits: bitsOf(call) };
}

function multiply(call: Call, weight: QuantizedParts, bias: Tensor | null): Tensor {
  const x = call.input();
  // The last block is stored whole, even if K ends inside it.
  const padding = weight.scales.size(1) * call.number('block_size') - call.number('K');
  const isExact = call.number('accuracy_level', 0) !== INT8_ACCURACY;
  return quantizedLinear(padding > 0 ? F.pad(x, [0, padding]) : x, weight, bias, isExact);
}

export const blockQuantised: Operators = {
  [BLOCK_PRODUCT]: {
    frozen: [2, 3],
    lower(call) {
      if (call.values[4]) fail('UNSUPPORTED', 'g_idx is not supported');
      const [codes, scales] = [wordsOf(call, call.input(1)), scalesOf(call, call.input(2))];
      const offsets = offsetsOf(call, scales, call.optional(3));
      return multiply(call, { codes, scales, offsets, bits: bitsOf(call) }, call.optional(5));
    },
  },
};

/** The same operator in parts, so that all but the product are folded at load time. */
export const blockProductParts: Operators = {
  BlockWords: (call) => wordsOf(call, call.input()),
  BlockScales: (call) => scalesOf(call, call.input()),
  BlockOffsets: (call) => offsetsOf(call, call.input(), call.optional(1)),
  PackedLinear: (call) => multiply(call, partsOf(call), call.optional(4)),
};
