// `padding` is one amount for every side, or a before and an after for each dimension, from the last one back.
import { ints, type Parameters, scalar } from '../../ops/parameters.js';
import type { Tensor } from '../../tensor.js';
import type { Ints, Scalar } from '../../types.js';
import { type Configured, type Unary, wrapping } from '../configured.js';
import * as F from '../functional/index.js';
import { ruled } from '../options.js';

type Mode = 'constant' | 'reflect' | 'replicate' | 'circular';

function amounts(dimensions: number) {
  const isValid = (value: unknown) =>
    Array.isArray(value)
      ? value.length === 2 * dimensions && value.every(Number.isSafeInteger)
      : Number.isSafeInteger(value);
  return ruled(ints, `one integer or ${2 * dimensions}`, isValid)('padding');
}

function padModule<const P extends Parameters>(dimensions: number, mode: Mode, parameters: P): Configured<P, Unary> {
  const pad = (input: Tensor, { padding, value }: { padding: Ints; value?: Scalar }) =>
    F.pad(input, typeof padding === 'number' ? Array(2 * dimensions).fill(padding) : padding, mode, value);
  return wrapping(pad, parameters);
}

const inMode = (dimensions: number, mode: Mode) => padModule(dimensions, mode, [amounts(dimensions)]);
const withValue = (dimensions: number) => padModule(dimensions, 'constant', [amounts(dimensions), scalar('value')]);

/** Pads the last dimension with zeros. */
export class ZeroPad1d extends inMode(1, 'constant') {}
/** Pads the last two dimensions with zeros. */
export class ZeroPad2d extends inMode(2, 'constant') {}
/** Pads the last three dimensions with zeros. */
export class ZeroPad3d extends inMode(3, 'constant') {}
/** Pads the last dimension with `value`. */
export class ConstantPad1d extends withValue(1) {}
/** Pads the last two dimensions with `value`. */
export class ConstantPad2d extends withValue(2) {}
/** Pads the last three dimensions with `value`. */
export class ConstantPad3d extends withValue(3) {}
/** Pads the last dimension by mirroring the input. */
export class ReflectionPad1d extends inMode(1, 'reflect') {}
/** Pads the last two dimensions by mirroring the input. */
export class ReflectionPad2d extends inMode(2, 'reflect') {}
/** Pads the last three dimensions by mirroring the input. */
export class ReflectionPad3d extends inMode(3, 'reflect') {}
/** Pads the last dimension by repeating the edges. */
export class ReplicationPad1d extends inMode(1, 'replicate') {}
/** Pads the last two dimensions by repeating the edges. */
export class ReplicationPad2d extends inMode(2, 'replicate') {}
/** Pads the last three dimensions by repeating the edges. */
export class ReplicationPad3d extends inMode(3, 'replicate') {}
/** Pads the last dimension by wrapping around. */
export class CircularPad1d extends inMode(1, 'circular') {}
/** Pads the last two dimensions by wrapping around. */
export class CircularPad2d extends inMode(2, 'circular') {}
/** Pads the last three dimensions by wrapping around. */
export class CircularPad3d extends inMode(3, 'circular') {}
