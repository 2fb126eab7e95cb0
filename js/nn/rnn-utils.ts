import { describe, TensorweftError } from '../errors.js';
import { full } from '../ops/creation.js';
import { cat, stack } from '../ops/functions.js';
import { type Arguments, scalar, tensors } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import { oneOf, options, ruled, toggle } from './options.js';

const someTensors = ruled(
  tensors,
  'an array of one or more tensors',
  (value) => Array.isArray(value) && value.length > 0 && value.every((each) => each instanceof Tensor),
);
const PADDING = [
  someTensors('sequences'),
  toggle('batchFirst', false),
  scalar('paddingValue', 0),
  oneOf('left', 'right')('paddingSide', 'right'),
] as const;

/** Stacks sequences of [length, ...], padded to the longest, as [length, batch, ...] or if `batchFirst`, [batch, length, ...]. */
export function padSequence(...args: Arguments<typeof PADDING>): Tensor {
  const { sequences, batchFirst, paddingValue, paddingSide } = options('padSequence', PADDING, args);
  const { shape, dtype, device } = sequences[0] as Tensor;
  const step = shape.slice(1);
  const misfit = sequences.find((each) => each.ndim === 0 || String(each.shape.slice(1)) !== String(step));
  if (misfit) {
    const problem = `each sequence must have the shape [${['length', ...step].join(', ')}]`;
    throw new TensorweftError('SHAPE_MISMATCH', `padSequence: ${problem}, but one has ${describe(misfit.shape)}`);
  }
  const longest = sequences.reduce((most, each) => Math.max(most, each.size(0)), 0);
  return scope(() => {
    const padded = sequences.map((each) => {
      const parts = [each.to(dtype), full([longest - each.size(0), ...step], paddingValue, { dtype, device })];
      return cat(paddingSide === 'left' ? parts.reverse() : parts);
    });
    return stack(padded, batchFirst ? 0 : 1);
  });
}
