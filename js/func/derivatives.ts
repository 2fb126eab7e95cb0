// Transforms that turn a function into its derivative.
import { describe, TensorweftError } from '../errors.js';
import { options, ruled, toggle } from '../nn/options.js';
import { eye, onesLike } from '../ops/creation.js';
import { type Arguments, byName, ints, type Parameters, refuse, type Values } from '../ops/parameters.js';
import { scopeOf } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import { type Ints, isFloating } from '../types.js';
import { Recording } from './recording.js';
import { leavesLike, leavesOf, type TreeOf, withLeaves } from './tree.js';
import type { Argnums, Aux, Gradient, Jacobian, Main, Picked, WithAux } from './types.js';
import { CHUNK_SIZE, mapExamples, RANDOMNESS } from './vmap.js';

const isPositions = (value: unknown) => [value].flat().length > 0 && [value].flat().every(Number.isInteger);
const ARGNUMS = ruled(ints, 'an integer, or an array of them', isPositions)('argnums', 0);
const HAS_AUX = toggle('hasAux', false);
const GRAD = [ARGNUMS, HAS_AUX] as const;
const JACREV = [ARGNUMS, byName(HAS_AUX), CHUNK_SIZE] as const;
const JACFWD = [ARGNUMS, HAS_AUX, byName(RANDOMNESS)] as const;
const HESSIAN = [ARGNUMS] as const;

const scopeOfTransform = scopeOf('the transform whose function made it', 'return it, or give it to tw.keep()');

function checkFunction(caller: string, func: unknown): asserts func is (...args: unknown[]) => unknown {
  if (typeof func !== 'function') refuse(caller, `func is ${describe(func)}, but must be a function`);
}

/** The arguments that `argnums` picks, and `func` as a function of those alone. */
function pick(caller: string, func: (...args: unknown[]) => unknown, args: unknown[], argnums: Ints) {
  const positions = [argnums].flat().map((each) => (each < 0 ? each + args.length : each));
  if (positions.some((each, i) => each < 0 || each >= args.length || positions.indexOf(each) !== i))
    refuse(caller, `argnums is ${describe(argnums)}, but must pick distinct arguments from the ${args.length} given`);
  const isOne = typeof argnums === 'number';
  const picked = positions.map((position) => args[position]);
  const partial = (primals: unknown) => {
    const values = isOne ? [primals] : (primals as unknown[]);
    return func(...args.map((arg, i) => (positions.includes(i) ? values[positions.indexOf(i)] : arg)));
  };
  return [partial, isOne ? picked[0] : picked] as const;
}

/** Checks a transform's own arguments, and gives the function that runs `derive` on those that `argnums` picks. */
function transform<const P extends readonly [typeof ARGNUMS, ...Parameters]>(
  caller: string,
  parameters: P,
  func: unknown,
  settings: readonly unknown[],
  derive: (func: (primals: unknown) => unknown, primals: unknown, settings: Values<P>) => unknown,
): never {
  checkFunction(caller, func);
  const values = options(caller, parameters, settings);
  const { argnums } = values as Values<typeof HESSIAN>;
  return ((...args: unknown[]) =>
    scopeOfTransform(() => derive(...pick(caller, func, args, argnums), values))) as never;
}

const withExtras = (value: unknown, extras: unknown[]) => (extras.length > 0 ? [value, ...extras] : value);

function gradientOf(caller: string, recording: Recording): unknown {
  const { result } = recording;
  if (!(result instanceof Tensor && result.ndim === 0)) {
    const found = result instanceof Tensor ? `one of shape [${result.shape.join(', ')}]` : describe(result);
    throw new TensorweftError(
      'SHAPE_MISMATCH',
      `${caller}: the function must return a 0-d tensor, but returned ${found}; use sum(), or jacrev()`,
    );
  }
  if (result.isComplex())
    throw new TensorweftError(
      'INVALID_DTYPE',
      `${caller}: the function must return a real tensor, not ${result.dtype}`,
    );
  return withLeaves(recording.primals, recording.pullBack([onesLike(result)], false));
}

/**
 * The function that gives the gradient of `func`, which returns a 0-d tensor, for the arguments that `argnums` picks.
 * With `hasAux`, `func` returns [result, aux], and this gives [gradient, aux].
 */
export function grad<Args extends unknown[], const Result, const S extends Arguments<typeof GRAD>>(
  func: (...args: Args) => Result,
  ...settings: S
): (...args: Args) => WithAux<Gradient<Args, S>, Result, S> {
  return transform('grad', GRAD, func, settings, (partial, primals, { hasAux }) => {
    const recording = new Recording('grad', partial, primals, hasAux);
    return withExtras(gradientOf('grad', recording), recording.extras());
  });
}

/** Like `grad`, but its function gives [gradient, what `func` returned]. */
export function gradAndValue<Args extends unknown[], const Result, const S extends Arguments<typeof GRAD>>(
  func: (...args: Args) => Result,
  ...settings: S
): (...args: Args) => [Gradient<Args, S>, WithAux<Tensor, Result, S>] {
  return transform('gradAndValue', GRAD, func, settings, (partial, primals, { hasAux }) => {
    const recording = new Recording('gradAndValue', partial, primals, hasAux);
    return [gradientOf('gradAndValue', recording), withExtras(recording.value(), recording.extras())];
  });
}

/** `vjp` for a `func` that returns [result, aux]. */
export function vjp<Args extends unknown[], Result, Extra>(
  func: (...args: Args) => readonly [Result, Extra],
  ...primalsAndOptions: [...Args, { hasAux: true }]
): [Result, (cotangents: TreeOf<Result>) => TreeOf<Args>, Extra];
/**
 * Calls `func`, and gives its result with a function from that result's gradient to the gradients of all the `primals`.
 * That function works until the current scope ends.
 */
export function vjp<Args extends unknown[], Result>(
  func: (...args: Args) => Result,
  ...primals: Args
): [Result, (cotangents: TreeOf<Result>) => TreeOf<Args>];
export function vjp(func: unknown, ...primals: unknown[]): unknown[] {
  checkFunction('vjp', func);
  const hasOptions = typeof Object(primals.at(-1)).hasAux === 'boolean';
  const { hasAux } = options('vjp', [HAS_AUX], hasOptions ? [primals.pop()] : []);
  const { results } = scopeOfTransform(() => {
    const recording = new Recording('vjp', (args: unknown[]) => func(...args), primals, hasAux);
    const pullBack = (cotangents: unknown) =>
      scopeOfTransform(() =>
        withLeaves(primals, recording.pullBack(leavesLike('vjp', recording.result, cotangents, 'the cotangent'))),
      );
    return {
      results: [recording.value(), pullBack, ...recording.extras()],
      needed: [recording.inputs, recording.outputs],
    };
  });
  return results;
}

/**
 * Calls `func`, and gives its result with the derivative of that along `tangents`, and with `hasAux`, aux. With
 * `strict`, a result that does not depend on the primals is an error.
 */
export function jvp<
  Args extends unknown[],
  const Result,
  const Options extends { strict?: boolean; hasAux?: boolean } = object,
>(
  func: (...args: Args) => Result,
  primals: readonly [...Args],
  tangents: Readonly<TreeOf<NoInfer<Args>>>,
  settings?: Options,
): [
  TreeOf<Main<Result, [Options]>>,
  TreeOf<Main<Result, [Options]>>,
  ...(Options extends { hasAux: true } ? [Aux<Result>] : []),
] {
  checkFunction('jvp', func);
  const { strict, hasAux } = options('jvp', [toggle('strict', false), HAS_AUX], [settings ?? {}]);
  if (!Array.isArray(primals)) refuse('jvp', `primals is ${describe(primals)}, but must be an array of the arguments`);
  return scopeOfTransform(() => {
    const recording = new Recording('jvp', (args: Args) => func(...args), primals, hasAux);
    if (strict && !recording.outputs.every((output) => output.requiresGrad))
      throw new TensorweftError('AUTOGRAD', 'jvp: a result does not depend on the primals');
    const derivatives = recording.pushForward(leavesLike('jvp', primals, tangents, 'the tangent'));
    return [recording.value(), withLeaves(recording.result, derivatives), ...recording.extras()];
  }) as never;
}

/** For each tensor, its part of each vector of the standard basis over all their elements. */
function standardBasis(caller: string, tensors: Tensor[]): Tensor[] {
  if (tensors.length === 0) refuse(caller, 'there is no tensor to differentiate');
  const total = tensors.reduce((count, tensor) => count + tensor.numel(), 0);
  let start = 0;
  return tensors.map((tensor) => {
    const { shape, dtype, device } = tensor;
    if (!isFloating(dtype))
      throw new TensorweftError('INVALID_DTYPE', `${caller}: expected real floating tensors, but got ${dtype}`);
    const part = tensor.newZeros([total, tensor.numel()]);
    part.narrow(0, start, tensor.numel()).copy_(eye(tensor.numel(), { dtype, device }));
    start += tensor.numel();
    return part.view([total, ...shape]);
  });
}

/** Splits the derivatives along each vector of the basis into those along the vectors of each tensor. */
const splitByTensor = (stacked: Tensor, tensors: Tensor[]) => stacked.split(tensors.map((each) => each.numel()));

function reverseJacobian(caller: string, recording: Recording, chunkSize: number | null): unknown {
  const { inputs, outputs } = recording;
  // The random numbers are those of a checkpoint that runs again, which every row must see alike.
  const rows = mapExamples(standardBasis(caller, outputs), (seeds) => recording.pullBack(seeds), 'same', chunkSize);
  const blocks = rows.map((stacked) => splitByTensor(stacked, outputs));
  const blocksOf = ({ shape }: Tensor, o: number) =>
    inputs.map((input, i) => blocks[i]?.[o]?.reshape([...shape, ...input.shape]));
  return withLeaves(
    recording.result,
    outputs.map((output, o) => withLeaves(recording.primals, blocksOf(output, o))),
  );
}

/**
 * The function that gives the Jacobian of `func`, by a batch of backward passes, one for each element of its result.
 * Each block has the shape of a result followed by that of an argument.
 */
export function jacrev<Args extends unknown[], const Result, const S extends Arguments<typeof JACREV>>(
  func: (...args: Args) => Result,
  ...settings: S
): (...args: Args) => Jacobian<Args, Result, S> {
  return transform('jacrev', JACREV, func, settings, (partial, primals, { hasAux, chunkSize }) => {
    const recording = new Recording('jacrev', partial, primals, hasAux);
    return withExtras(reverseJacobian('jacrev', recording, chunkSize), recording.extras());
  });
}

/** Like `jacrev`, by a batch of `jvp`s, one for each element of the arguments. It suits a result larger than they are. */
export function jacfwd<Args extends unknown[], const Result, const S extends Arguments<typeof JACFWD>>(
  func: (...args: Args) => Result,
  ...settings: S
): (...args: Args) => Jacobian<Args, Result, S> {
  return transform('jacfwd', JACFWD, func, settings, (partial, primals, { hasAux, randomness }) => {
    const inputs = leavesOf('jacfwd', primals, 'an argument to differentiate');
    let [result, extras, shapes]: [unknown, unknown[], number[][]] = [null, [], []];
    const column = (tangents: Tensor[]) => {
      const recording = new Recording('jacfwd', partial, primals, hasAux);
      [result, extras, shapes] = [recording.result, recording.extras(), recording.outputs.map(({ shape }) => shape)];
      return [...recording.pushForward(tangents), ...leavesOf('jacfwd', extras)];
    };
    const columns = mapExamples(standardBasis('jacfwd', inputs), column, randomness);
    const blocksOf = (shape: number[], o: number) =>
      splitByTensor(columns[o] as Tensor, inputs).map((block, i) =>
        block.movedim(0, -1).reshape([...shape, ...(inputs[i] as Tensor).shape]),
      );
    const jacobian = withLeaves(
      result,
      shapes.map((shape, o) => withLeaves(primals, blocksOf(shape, o))),
    );
    const auxiliary = columns.slice(shapes.length).map((stacked) => stacked.select(0, 0));
    return withExtras(jacobian, withLeaves(extras, auxiliary));
  });
}

/** The function that gives the second derivatives of `func`: the Jacobian of its Jacobian. */
export function hessian<Args extends unknown[], const Result, const S extends Arguments<typeof HESSIAN>>(
  func: (...args: Args) => Result,
  ...settings: S
): (...args: Args) => TreeOf<Result, TreeOf<Picked<Args, Argnums<S>>, Gradient<Args, S>>> {
  return transform('hessian', HESSIAN, func, settings, (partial, primals) => {
    const jacobianOf = (inner: (primals: unknown) => unknown) => (at: unknown) =>
      scopeOfTransform(() => reverseJacobian('hessian', new Recording('hessian', inner, at, false), null));
    return jacobianOf(jacobianOf(partial))(primals);
  });
}
