// Python's square brackets.
import { describe } from '../errors.js';
import { scope } from '../runtime/lifetime.js';
import { NativeFunction } from '../runtime/message.js';
import type { Tensor } from '../tensor.js';
import type { Operand } from '../types.js';
import { type TensorData, tensor } from './data.js';
import { refuse } from './parameters.js';

/** A list of indices or of bools, which may be nested. */
export type IndexList = readonly (number | boolean | IndexList)[];

/**
 * An index, a slice such as '1:-1:2' or '::-1', '...' for all the remaining dimensions, null for a new dimension, or a
 * tensor or a list of indices or of bools.
 */
export type Subscript = number | string | null | Tensor | IndexList;

const read = new NativeFunction<Tensor>('at', 'at', ['input', 'the indices']);
const write = new NativeFunction('set_at', 'setAt', ['input', 'indices', 'value']);

/** As many levels as a tensor can have dimensions. It stops a cyclic list. */
const MAX_DEPTH = 12;

const holdsOnly = (value: unknown, accepts: (item: unknown) => boolean, depth = MAX_DEPTH): boolean =>
  Array.isArray(value) ? depth > 0 && value.every((item) => holdsOnly(item, accepts, depth - 1)) : accepts(value);

function listAsTensor(caller: string, subscript: unknown): unknown {
  if (!Array.isArray(subscript)) return subscript;
  const areIndices = holdsOnly(subscript, Number.isSafeInteger);
  if (!areIndices && !holdsOnly(subscript, (item) => typeof item === 'boolean'))
    refuse(caller, `a list must hold only integers or only booleans, but is ${describe(subscript)}`);
  return tensor(subscript as TensorData, { dtype: areIndices ? 'int64' : 'bool', device: 'cpu' });
}

/** Calls `use` with a tensor in place of each list. */
function withoutLists<T>(caller: string, subscripts: unknown, use: (subscripts: unknown) => T): T {
  if (!Array.isArray(subscripts) || !subscripts.some(Array.isArray)) return use(subscripts);
  return scope(() => use(subscripts.map((each) => listAsTensor(caller, each))));
}

export function at(self: Tensor, subscripts: readonly Subscript[]): Tensor {
  return withoutLists('at', subscripts, (plain) => read.call([self, plain]));
}

export function setAt(self: Tensor, subscripts: unknown, value: Operand): void {
  withoutLists('setAt', subscripts, (plain) => write.call([self, plain, value]));
}
