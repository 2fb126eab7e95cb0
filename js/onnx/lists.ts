// Arithmetic on shapes and axes.
import { fail, malformed, shapeText } from './errors.js';

export const product = (sizes: readonly number[]): number => sizes.reduce((total, size) => total * size, 1);

export const filled = <T>(count: number, value: T): T[] => Array.from({ length: count }, () => value);

/** The integers from `start` up to but not including `stop`. */
export const range = (start: number, stop: number): number[] =>
  Array.from({ length: stop - start }, (_, index) => start + index);

export const sameItems = (a: ArrayLike<unknown>, b: ArrayLike<unknown>): boolean =>
  a.length === b.length && Array.prototype.every.call(a, (value, index) => Object.is(value, b[index]));

/** `list[index]`, which is missing only in a malformed model. */
export const item = <T>(list: readonly T[], index: number): T =>
  list[index] ?? malformed(`expected more than ${index} values, but got ${shapeText(list.slice(0, 16))}`);

/** An axis that may count from the end, as an index. */
export function wrapAxis(axis: number, rank: number): number {
  if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
  return fail('INDEX_OUT_OF_RANGE', `axis ${axis} is out of range for ${rank} dimensions`);
}
