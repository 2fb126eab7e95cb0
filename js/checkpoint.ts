import { describe } from './errors.js';
import { leavesOf, withLeaves } from './func/tree.js';
import { options, toggle } from './nn/options.js';
import { refuse } from './ops/parameters.js';
import { passFunction } from './runtime/callbacks.js';
import { isPlainObject, requireSynchronous, scopeOf } from './runtime/lifetime.js';
import { nativeFunction } from './runtime/message.js';
import type { Tensor } from './tensor.js';

/** `useReentrant` is accepted, but a checkpoint always behaves as PyTorch's does when that is false. */
export interface CheckpointOptions {
  preserveRngState?: boolean;
  useReentrant?: boolean;
}

const OPTIONS = [toggle('preserveRngState', true), toggle('useReentrant', false)] as const;

const record = nativeFunction<[Tensor[], boolean], Tensor[]>('checkpoint', 'checkpoint');
const scopeOfRun = scopeOf('the checkpoint whose function made it', 'return it, or give it to tw.keep()');

const isOptions = (value: unknown) => isPlainObject(value) && OPTIONS.some(({ name }) => name in value);

/**
 * `func(...args)`, saving memory in place of time: the backward pass runs `func` again for the tensors that it needs.
 * A tensor that `func` reaches other than through `args` must not be disposed of before then.
 */
export function checkpoint<Args extends unknown[], Result>(func: (...args: Args) => Result, ...args: Args): Result;
/** The same, with options after the arguments. */
export function checkpoint<Args extends unknown[], Result>(
  func: (...args: Args) => Result,
  ...argsAndOptions: [...Args, CheckpointOptions]
): Result;
export function checkpoint<Result>(func: (...args: unknown[]) => Result, ...args: unknown[]): Result {
  if (typeof func !== 'function') refuse('checkpoint', `func is ${describe(func)}, but must be a function`);
  const { preserveRngState } = options('checkpoint', OPTIONS, isOptions(args.at(-1)) ? [args.pop()] : []);
  const inputs = leavesOf('checkpoint', args);
  let result!: Result;
  passFunction('checkpoint', scopeOfRun, (tensors) => {
    result = requireSynchronous('checkpoint', func(...withLeaves(args, tensors)));
    return leavesOf('checkpoint', result);
  });
  const outputs = record(inputs, preserveRngState);
  return withLeaves(result, outputs);
}
