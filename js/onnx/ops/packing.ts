// Pack and Unpack: small unsigned codes, stored in words with the least significant bit first.
import { type DType, type Tensor, tensor, where } from '../../index.js';
import type { Call } from '../call.js';
import { fail, malformed } from '../errors.js';
import { range } from '../lists.js';
import { type Operators, withHostInputs } from '../operator.js';
import { is32Bit } from '../values.js';
import { iota, padDimensions } from './common.js';

const WORD_BITS: Partial<Record<DType, number>> = { uint8: 8, uint32: 32 };

const wordBitsOf = (dtype: DType): number => WORD_BITS[dtype] ?? fail('INVALID_DTYPE', 'words must be uint8 or uint32');

/** `groupSize` codes are the digits of one number in base `radix`, which takes `groupBits` bits. */
function encodingOf(call: Call) {
  const byBits = call.has('bits');
  const [radix, groupSize] = byBits ? [2 ** call.number('bits'), 1] : [call.number('radix'), call.number('group_size')];
  const isValid = [radix, groupSize].every(Number.isInteger) && radix >= 2 && radix <= 256 && groupSize >= 1;
  if (!isValid || groupSize > 62 || BigInt(radix) ** BigInt(groupSize) >= 2n ** 63n || (byBits && call.has('radix'))) {
    malformed('give either bits from 1 to 8, or a radix from 2 to 256 and a group_size that fits in 63 bits');
  }
  const groupBits = (BigInt(radix) ** BigInt(groupSize) - 1n).toString(2).length;
  if (groupBits > 32 && is32Bit(call.device)) {
    fail('LIMIT_EXCEEDED', `the '${call.device}' device holds integers in 32 bits, and a group has ${groupBits}`);
  }
  const dtype: DType = groupBits > 32 ? 'int64' : 'uint32';
  const placeValues = range(0, groupSize).map((digit) => BigInt(radix) ** BigInt(digit));
  return { radix, groupSize, groupBits, dtype, placeValues: tensor(placeValues, dtype, call.device) };
}

/** Reads the last dimension, of `from`-bit fields, as a stream of bits, and cuts that into `count` fields of `to` bits. */
function regroupBits(fields: Tensor, from: number, to: number, count: number): Tensor {
  const { dtype } = fields;
  const overlapping = Math.ceil(to / from) + 1;
  const padded = padDimensions(fields, fields.ndim - 1, [[0, overlapping]]);
  const firstBit = iota(count, fields).mul(to);
  const parts = range(0, overlapping).map((part) => {
    const index = firstBit.div(from, 'floor').add(part);
    const shift = index.mul(from).sub(firstBit);
    const field = padded.indexSelect(-1, index);
    const distance = shift.abs().to(dtype);
    const raised = where(shift.lt(to), field.bitwiseLeftShift(distance), 0);
    return where(shift.lt(0), field.bitwiseRightShift(distance), raised);
  });
  return parts.reduce((a, b) => a.bitwiseOr(b)).bitwiseAnd(2n ** BigInt(to) - 1n);
}

function pack(call: Call): Tensor {
  const [axis, { groupSize, groupBits, dtype, placeValues }] = [call.axis(-1), encodingOf(call)];
  const [codes, wordType] = [call.input().movedim(axis, -1), call.dtype('output_type', 'uint8')];
  const [groupCount, wordBits] = [Math.ceil(codes.size(-1) / groupSize), wordBitsOf(wordType)];
  const digits = padDimensions(codes.to(dtype), codes.ndim - 1, [[0, groupCount * groupSize - codes.size(-1)]]);
  const groups = digits.unflatten(-1, [groupCount, groupSize]).mul(placeValues).sum(-1, { dtype });
  const words = regroupBits(groups, groupBits, wordBits, Math.ceil((groupCount * groupBits) / wordBits));
  return words.to(wordType).movedim(-1, axis);
}

function unpack(call: Call): Tensor {
  const [axis, { radix, groupSize, groupBits, dtype, placeValues }] = [call.axis(-1), encodingOf(call)];
  const [words, count] = [call.input().movedim(axis, -1), call.scalar(1)];
  const [groupCount, wordBits] = [Math.ceil(count / groupSize), wordBitsOf(words.dtype)];
  if (count < 0 || words.size(-1) !== Math.ceil((groupCount * groupBits) / wordBits)) {
    fail('SHAPE_MISMATCH', `${words.size(-1)} words do not hold exactly ${count} codes`);
  }
  const groups = regroupBits(words.to(dtype), wordBits, groupBits, groupCount);
  const digits = groups.unsqueeze(-1).div(placeValues, 'trunc').remainder(radix);
  return digits.flatten(-2).narrow(-1, 0, count).to('uint8').movedim(-1, axis);
}

export const packing: Operators = { Pack: pack, Unpack: withHostInputs([1], unpack) };
