import { describe, TensorweftError } from '../errors.js';
import { oneOf, options, positive } from '../nn/options.js';
import { getRngState, setRngState } from '../ops/creation.js';
import { cat } from '../ops/functions.js';
import { type Arguments, byName, kind, refuse } from '../ops/parameters.js';
import { passFunction } from '../runtime/callbacks.js';
import { requireSynchronous, scope, scopeOf } from '../runtime/lifetime.js';
import { nativeFunction } from '../runtime/message.js';
import { Tensor } from '../tensor.js';
import { mapTree } from './tree.js';

/** A dimension, or null for none; or a tree of them, which follows that of the tensors as far as it goes. */
export type Dims = number | null | readonly Dims[] | { readonly [key: string]: Dims };

export const RANDOMNESS = oneOf('error', 'same', 'different')('randomness', 'error');
export const CHUNK_SIZE = byName(positive('chunkSize', null));
const OPTIONS = [kind<Dims>()('inDims', 0), kind<Dims>()('outDims', 0), RANDOMNESS, CHUNK_SIZE] as const;

const runBatched = nativeFunction<[Tensor[], string], Tensor[]>('vmap', 'vmap');

// Not one of the library's own scopes, which hooks see past: one example's tensor must not outlive the call.
const scopeOfExample = scopeOf('the vmap whose function made it', 'return it', false);

/** `body` for each example, stacked. The first dimension of each input counts the examples. */
export function mapExamples(
  inputs: Tensor[],
  body: (examples: Tensor[]) => Tensor[],
  randomness: string,
  chunkSize: number | null = null,
): Tensor[] {
  const run = (batch: Tensor[]) => {
    passFunction('vmap', scopeOfExample, body);
    return runBatched(batch, randomness);
  };
  const size = inputs[0]?.size(0) ?? 0;
  if (chunkSize === null || size <= chunkSize || inputs.some((input) => input.size(0) !== size)) return run(inputs);

  const state = randomness === 'same' ? getRngState() : null;
  const chunks = Array.from({ length: Math.ceil(size / chunkSize) }, (_, index) => {
    if (state) setRngState(state);
    const start = index * chunkSize;
    return run(inputs.map((input) => input.narrow(0, start, Math.min(chunkSize, size - start))));
  });
  return (chunks[0] as Tensor[]).map((_, i) => {
    const parts = chunks.map((chunk) => chunk[i] as Tensor);
    // What the examples share stays shared, which is how `outDims` of null recognises it.
    const [first] = parts as [Tensor];
    const isShared = parts.every((part) => part.stride(0) === 0);
    return isShared ? first.select(0, 0).expand([size, ...first.shape.slice(1)]) : cat(parts);
  });
}

function checkDim(name: string, dim: unknown, rank: number): number {
  if (!Number.isInteger(dim)) refuse('vmap', `${name} holds ${describe(dim)}, but must hold integers and nulls`);
  if ((dim as number) >= -rank && (dim as number) < rank) return dim as number;
  throw new TensorweftError('INDEX_OUT_OF_RANGE', `vmap: ${name} holds ${dim}, for a ${rank}-d tensor`);
}

/** Moves a result's first dimension to `dim`, or for null, drops it. */
function placed(result: Tensor, dim: unknown): Tensor {
  if (dim !== null) return dim === 0 ? result : result.movedim(0, checkDim('outDims', dim, result.ndim));
  if (result.stride(0) !== 0) refuse('vmap', 'outDims is null for a result that differs between the examples');
  return result.select(0, 0);
}

/**
 * Turns a function of one example into a function of a batch, which runs each kernel once for all the examples.
 * `inDims` says which dimension of each argument counts the examples, and `outDims` where that goes in each result.
 * `chunkSize` bounds how many are run at once.
 */
export function vmap<Args extends unknown[], Result>(
  func: (...args: Args) => Result,
  ...settings: Arguments<typeof OPTIONS>
): (...args: Args) => Result {
  if (typeof func !== 'function') refuse('vmap', `func is ${describe(func)}, but must be a function`);
  const { inDims, outDims, randomness, chunkSize } = options('vmap', OPTIONS, settings);

  return (...args) =>
    scope(() => {
      const inputs: Tensor[] = [];
      const collect = (leaf: unknown, dim: unknown) => {
        if (dim === null) return;
        if (!(leaf instanceof Tensor)) refuse('vmap', `cannot map over ${describe(leaf)}; give it null in inDims`);
        inputs.push(checkDim('inDims', dim, leaf.ndim) === 0 ? leaf : leaf.movedim(dim as number, 0));
      };
      mapTree('vmap', args, collect, inDims);

      let result: unknown;
      const runExample = (examples: Tensor[]) => {
        const example = mapTree('vmap', args, (leaf, dim) => (dim === null ? leaf : examples.shift()), inDims);
        result = requireSynchronous('vmap', func(...(example as Args)));
        const outputs: Tensor[] = [];
        const take = (leaf: unknown, dim: unknown) => {
          if (leaf instanceof Tensor) outputs.push(leaf);
          else if (dim !== null) refuse('vmap', `the function must return tensors, but returned ${describe(leaf)}`);
        };
        mapTree('vmap', result, take, outDims);
        return outputs;
      };
      const stacked = mapExamples(inputs, runExample, randomness, chunkSize);
      const place = (leaf: unknown, dim: unknown) =>
        leaf instanceof Tensor ? placed(stacked.shift() as Tensor, dim) : leaf;
      return mapTree('vmap', result, place, outDims);
    }) as Result;
}
