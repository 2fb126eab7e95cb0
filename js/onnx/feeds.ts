// Validates feeds against the model's declared inputs.
import { describe } from '../errors.js';
import { Tensor } from '../index.js';
import { explainDisposal } from '../runtime/lifetime.js';
import { fail, quoted, shapeText } from './errors.js';
import type { ValueInfo } from './graph.js';
import type { Strings } from './host-values.js';

export type HostFeed = Strings | readonly string[] | ReadonlyMap<string | number, number>;

/**
 * A tensor for each input, by name: an array of them for a sequence, and null or nothing for an optional one. An input
 * of kind 'strings' takes `Strings` or an array of strings, and one of kind 'map' takes a `Map`.
 */
export type Feeds = Readonly<Record<string, Tensor | readonly Tensor[] | HostFeed | null | undefined>>;

function expectation({ name, kind, dtype, shape }: ValueInfo): string {
  const type = dtype ? `${dtype} ` : '';
  const tensor =
    kind === 'sequence' ? `an array of ${type}tensors` : `${type.startsWith('i') ? 'an' : 'a'} ${type}tensor`;
  return `the input ${quoted(name)} must be ${tensor}${shape ? ` of shape ${shapeText(shape)}` : ''}`;
}

function checkTensor(info: ValueInfo, tensor: unknown): void {
  if (!(tensor instanceof Tensor)) {
    fail('INVALID_ARGUMENT', `${expectation(info)}, but is ${describe(tensor)}; make one with tw.tensor()`);
  }
  if (tensor.handle < 0) {
    fail('DISPOSED', `${expectation(info)}, but was disposed ${explainDisposal(tensor)}`);
  }
  const { dtype, shape, layout } = tensor;
  if (layout !== 'strided') fail('INVALID_LAYOUT', `${expectation(info)}, but is ${layout}; convert it with toDense()`);
  if (info.dtype && dtype !== info.dtype) {
    fail('INVALID_DTYPE', `${expectation(info)}, but is ${dtype}; convert it with to('${info.dtype}')`);
  }
  // Exporters reuse a symbolic name for sizes that differ, so only fixed sizes are checked, and none in a sequence.
  const fits = (size: unknown, dim: number) => typeof size !== 'number' || size === shape[dim];
  if (info.shape && info.kind === 'tensor' && (info.shape.length !== shape.length || !info.shape.every(fits))) {
    fail('SHAPE_MISMATCH', `${expectation(info)}, but has shape ${shapeText(shape)}`);
  }
}

/** The feed for each input in turn, or null for an optional one that has none. */
export function checkedFeeds(inputs: readonly ValueInfo[], feeds: Feeds): (Tensor | Tensor[] | null)[] {
  const names = () => inputs.map(({ name }) => quoted(name)).join(', ') || 'none';
  if (typeof feeds !== 'object' || feeds === null || feeds instanceof Tensor || Symbol.iterator in feeds) {
    fail(
      'INVALID_ARGUMENT',
      `expected an object with a tensor for each input (${names()}), but got ${describe(feeds)}`,
    );
  }
  const given = new Map(Object.entries(feeds));
  const values = inputs.map(({ name }) => given.get(name) ?? null);
  for (const { name } of inputs) given.delete(name);
  for (const stray of given.keys())
    fail('INVALID_ARGUMENT', `there is no input ${quoted(stray)}; there are ${names()}`);

  return inputs.map((info, index) => {
    const value = values[index] ?? null;
    if (value === null) return info.optional ? null : fail('INVALID_ARGUMENT', `${expectation(info)}, but is missing`);
    if (info.kind === 'tensor') checkTensor(info, value);
    else if (Array.isArray(value)) for (const member of value) checkTensor(info, member);
    else fail('INVALID_ARGUMENT', `${expectation(info)}, but is ${describe(value)}`);
    return value as Tensor | Tensor[];
  });
}
