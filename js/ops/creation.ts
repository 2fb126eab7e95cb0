import { Complex } from '../complex.js';
import { describe } from '../errors.js';
import { defaultGenerator, type Generator, withGenerator } from '../generator.js';
import { getDefaultDevice, getDefaultDtype } from '../runtime/defaults.js';
import { scope } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import { complexOf, type DType } from '../types.js';
import { customOp, factory, nativeOp, op, opReturning } from './op.js';
import {
  anyDevice,
  device,
  dtype,
  floatDtype,
  input,
  ints,
  kind,
  number,
  numberOrComplex,
  operand,
  refuse,
  scalar,
  spread,
  tensor,
} from './parameters.js';

const sizedFactory = (name: string) => factory(name, [spread('size'), floatDtype, device]);
const likeFactory = (name: string) => factory(name, [input, dtype, anyDevice]);

/** A tensor whose elements are uninitialised. */
export const empty = sizedFactory('empty');
/** A tensor of zeros. */
export const zeros = sizedFactory('zeros');
/** A tensor of ones. */
export const ones = sizedFactory('ones');
/** `empty`, with the shape of `input` and by default its dtype and device. */
export const emptyLike = likeFactory('emptyLike');
/** `zeros`, with the shape of `input` and by default its dtype and device. */
export const zerosLike = likeFactory('zerosLike');
/** `ones`, with the shape of `input` and by default its dtype and device. */
export const onesLike = likeFactory('onesLike');
/** `full`, with the shape of `input` and by default its dtype and device. */
export const fullLike = factory('fullLike', [input, scalar('fillValue'), dtype, anyDevice]);

const fullParameters = [ints('size'), scalar('fillValue'), dtype, device] as const;
const nativeFull = nativeOp('full', fullParameters);

/** A tensor of one value. A number makes the default dtype, a boolean `bool` and a bigint `int64`. */
export const full = factory('full', fullParameters, ([size, value, dtype, device]): Tensor => {
  const implied = typeof value === 'boolean' ? 'bool' : typeof value === 'bigint' ? 'int64' : getDefaultDtype();
  return nativeFull.call([size, value, dtype ?? (value instanceof Complex ? complexOf(implied) : implied), device]);
});

/** The values from `start` up to but not including `end`; a single argument is `end`. Integers give `int64`. */
export const arange = factory('arange', [scalar('start', 0), scalar('end', null), scalar('step', 1), dtype, device]);
/** `steps` evenly spaced values from `start` to `end`, both included. */
export const linspace = factory('linspace', [
  numberOrComplex('start'),
  numberOrComplex('end'),
  number('steps'),
  floatDtype,
  device,
]);
/** An `n` by `m` matrix with ones on its diagonal. */
export const eye = factory('eye', [number('n'), number('m', null), floatDtype, device]);

/** Seeds the default generator, and gives it. A seed gives the same stream on every device and at any thread count. */
export const manualSeed = customOp(
  'manualSeed',
  [kind<number | bigint>()('seed')],
  ([seed]): Generator => defaultGenerator.manualSeed(seed as number),
);
/** The seed that the default generator started from. */
export const initialSeed = (): bigint => defaultGenerator.initialSeed();
/** The state of the random number generator, as a small tensor that can be saved. */
export const getRngState = op('getRngState', []);
/** Restores the random number generator to a state from `getRngState`. */
export const setRngState = opReturning<void>()('setRngState', [tensor('newState')]);
/** Uniform random numbers in [0, 1). */
export const rand = withGenerator(sizedFactory('rand'));
/** Standard normal random numbers. */
export const randn = withGenerator(sizedFactory('randn'));
/** `rand`, with the shape of `input` and by default its dtype and device. */
export const randLike = withGenerator(likeFactory('randLike'));
/** `randn`, with the shape of `input` and by default its dtype and device. */
export const randnLike = withGenerator(likeFactory('randnLike'));

const indexDtype = kind<DType>()('dtype', 'int64');
const bound = kind<number | bigint>();
const randintParameters = [
  bound('low', 0),
  kind<number | bigint | readonly number[]>()('high', null),
  ints('size', null),
  indexDtype,
  device,
] as const;
const nativeRandint = nativeOp('randint', randintParameters);

/** Uniform random integers from `low` up to but not including `high`. `randint(high, size)` starts from 0. */
export const randint = withGenerator(
  factory('randint', randintParameters, ([low, high, size, ...rest]): Tensor => {
    if (size !== null) return nativeRandint.call(high === null ? [0, low, size, ...rest] : [low, high, size, ...rest]);
    return Array.isArray(high) ? nativeRandint.call([0, low, high, ...rest]) : refuse('randint', 'size is missing');
  }),
);

const randintLikeParameters = [input, bound('low', 0), bound('high', null), dtype, anyDevice] as const;
/** `randint`, with the shape of `input` and by default its dtype and device. A single bound is `high`. */
export const randintLike = withGenerator(
  factory('randintLike', randintLikeParameters, ([model, low, high, dtype, device]): Tensor => {
    if (!(model instanceof Tensor)) refuse('randintLike', `input is ${describe(model)}, but must be a tensor`);
    const range = high === null ? [0, low] : [low, high];
    return nativeRandint.call([...range, model.shape, dtype ?? model.dtype, device ?? model.device], 'randintLike');
  }),
);
/** The integers below `n`, in random order. */
export const randperm = withGenerator(factory('randperm', [number('n'), indexDtype, device]));

const normalParameters = [operand('mean', 0), operand('std', 1), ints('size', null), dtype, anyDevice] as const;
const normalAround = nativeOp('normal', normalParameters);
const allocate = nativeOp('empty', empty.parameters);
const fillWithNormal = nativeOp('normal', [input, ...normalParameters], 'normal_');

/** Normal random numbers. Either `mean` or `std` is a tensor, and they broadcast; or both are numbers, with a `size`. */
export const normal = withGenerator(
  factory('normal', normalParameters, ([mean, std, size, dtype, device]): Tensor => {
    const hasTensor = mean instanceof Tensor || std instanceof Tensor;
    if (hasTensor === (size !== null)) refuse('normal', 'give a size if, and only if, mean and std are both numbers');
    if (hasTensor && (dtype ?? device) !== null) refuse('normal', 'a tensor for mean or std sets the dtype and device');
    if (hasTensor) return normalAround.call([mean, std]);
    return scope(() => {
      const sample = allocate.call([size, dtype ?? getDefaultDtype(), device ?? getDefaultDevice()], 'normal');
      fillWithNormal.call([sample, mean, std]);
      return sample;
    });
  }),
);
/** Poisson random numbers, each at the rate that `input` gives. */
export const poisson = withGenerator(op('poisson', [input]));
