// Arithmetic on shapes and axes.
import { areSame } from '../runtime/guards.js';
import { fail, malformed, shapeText } from './errors.js';

export const product = (sizes: readonly number[]): number => sizes.reduce((total, size) => total * size, 1);

export const filled = <T>(count: number, value: T): T[] => range(0, count).map(() => value);

/** The integers from `start` up to but not including `stop`. */
export function range(start: number, stop: number): number[] {
  // Most nodes call this, and `Array.from` is several times slower than a loop.
  const integers = new Array<number>(stop > start ? Math.floor(stop - start) : 0);
  for (let index = 0; index < integers.length; index++) integers[index] = start + index;
  return integers;
}

export const sameItems = areSame;

/** `list[index]`, which is missing only in a malformed model. */
export const item = <T>(list: readonly T[], index: number): T =>
  list[index] ?? malformed(`expected more than ${index} values, but got ${shapeText(list.slice(0, 16))}`);

/** An axis that may count from the end, as an index. */
export function wrapAxis(axis: number, rank: number): number {
  if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
  return fail('INDEX_OUT_OF_RANGE', `axis ${axis} is out of range for ${rank} dimensions`);
}
