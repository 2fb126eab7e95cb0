import { describe } from '../errors.js';
import { type TensorData, tensor } from '../ops/data.js';
import { stack } from '../ops/functions.js';
import { refuse } from '../ops/parameters.js';
import { isMap, isPlainObject, scope } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import type { Scalar } from '../types.js';

/** The batch that `defaultCollate` makes of such examples. */
export type Collated<Example> = Example extends Tensor | Scalar | ArrayBufferView
  ? Tensor
  : Example extends string
    ? string[]
    : Example extends ReadonlyMap<infer Key, infer Value>
      ? Map<Key, Collated<Value>>
      : { [Key in keyof Example]: Collated<Example[Key]> };

/** What examples must have in common to be joined. */
function formOf(value: unknown): string {
  if (Array.isArray(value)) return `an array of ${value.length}`;
  if (isMap(value) || isPlainObject(value)) {
    const keys = isMap(value) ? [...value.keys()] : Object.keys(value);
    return `${isMap(value) ? 'a Map' : 'an object'} with the keys ${keys.sort().join(', ')}`;
  }
  if (value instanceof Tensor) return `a tensor of shape [${value.shape.join(', ')}]`;
  if (ArrayBuffer.isView(value)) return `${describe(value)} of ${Object(value).length}`;
  return typeof value === 'object' || value === undefined ? describe(value) : `a ${typeof value}`;
}

function collate(values: readonly unknown[], path: string): unknown {
  const [first] = values;
  const form = formOf(first);
  const fail = (problem: string) =>
    refuse('defaultCollate', `example${path} is ${problem}; give the loader a collateFn`);
  for (const value of values) if (formOf(value) !== form) fail(`${form} in one, but ${formOf(value)} in another`);

  if (first instanceof Tensor) return stack(values as Tensor[]);
  if (typeof first === 'string') return [...values];
  if (typeof first === 'number')
    return tensor(values as number[], { dtype: values.every(Number.isSafeInteger) ? 'int64' : null });
  if (typeof first === 'bigint' || typeof first === 'boolean') return tensor(values as TensorData);
  if (ArrayBuffer.isView(first)) return stack(values.map((each) => tensor(each as TensorData)));

  const column = (key: unknown) => {
    const members = values.map((each) => (isMap(each) ? each.get(key) : Object(each)[key as string]));
    return collate(members, `${path}[${describe(key)}]`);
  };
  if (Array.isArray(first)) return first.map((_, index) => column(index));
  if (isMap(first)) return new Map(Array.from(first.keys(), (key) => [key, column(key)]));
  if (isPlainObject(first)) return Object.fromEntries(Object.keys(first).map((key) => [key, column(key)]));
  return fail(`${form}, which cannot be made a tensor`);
}

/**
 * Joins examples into a batch of the same structure. Tensors and typed arrays are stacked, and strings are listed. Numbers
 * become `int64` if all are whole, and otherwise floats.
 */
export function defaultCollate<Example>(examples: readonly Example[]): Collated<Example> {
  if (!Array.isArray(examples) || examples.length === 0)
    refuse('defaultCollate', `expected an array of one or more examples, but got ${describe(examples)}`);
  return scope(() => collate(examples, '')) as Collated<Example>;
}
