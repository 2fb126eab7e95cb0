// Starting values for weights. Each function fills its tensor without recording anything, and returns it.
import { describe, TensorweftError } from '../errors.js';
import { checkGenerator, drawingFrom, GENERATOR } from '../generator.js';
import { noGrad } from '../grad-mode.js';
import { randLike } from '../ops/creation.js';
import { inPlaceOp } from '../ops/op.js';
import {
  type Arguments,
  kind,
  number,
  type Parameters,
  refuse,
  scalar,
  tensor,
  type Values,
} from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import { amount, fraction, oneOf, options, positive, ruled } from './options.js';
import { allocate, isPlaceholder, isSkippingInit } from './placeholders.js';

const GAINS = {
  linear: 1,
  conv1d: 1,
  conv2d: 1,
  conv3d: 1,
  conv_transpose1d: 1,
  conv_transpose2d: 1,
  conv_transpose3d: 1,
  sigmoid: 1,
  tanh: 5 / 3,
  relu: Math.SQRT2,
  selu: 3 / 4,
};
const nonlinearity = oneOf(...(Object.keys(GAINS) as (keyof typeof GAINS)[]), 'leaky_relu');
const finite = ruled(kind<number>(), 'a finite number', Number.isFinite);
const GAIN = [nonlinearity('nonlinearity'), finite('param', null)] as const;

/** The scale for weights that keeps variance steady through a nonlinearity. `param` is a leaky ReLU's slope. */
export function calculateGain(...args: Arguments<typeof GAIN>): number {
  const { nonlinearity, param } = options('calculateGain', GAIN, args);
  return nonlinearity === 'leaky_relu' ? Math.sqrt(2 / (1 + (param ?? 0.01) ** 2)) : GAINS[nonlinearity];
}

type Initializer<P extends Parameters> = <T extends Tensor>(tensor: T, ...args: Arguments<P>) => T;

/** `ranks` are the fewest and the most dimensions that the tensor may have. */
function initializer<const P extends Parameters>(
  name: string,
  parameters: P,
  fill: (tensor: Tensor, options: Values<P>) => unknown,
  [fewest, most]: readonly [number, number] = [0, Infinity],
): Initializer<P> {
  return (tensor, ...args) => {
    if (!((tensor as unknown) instanceof Tensor)) refuse(name, `tensor is ${describe(tensor)}, but must be a tensor`);
    const values = options(name, parameters, args);
    if (tensor.ndim < fewest || tensor.ndim > most) {
      const ranks = most === fewest ? most : most === Infinity ? `at least ${fewest}` : `${fewest} to ${most}`;
      throw new TensorweftError(
        'SHAPE_MISMATCH',
        `${name}: expected ${ranks} dimensions, but got shape [${tensor.shape.join(', ')}]`,
      );
    }
    if (isSkippingInit() && isPlaceholder(tensor)) return tensor;
    allocate(tensor);
    if (tensor.numel() > 0) scope(() => void noGrad(() => fill(tensor, values)));
    return tensor;
  };
}

/** An initializer that draws random numbers, and so also takes a `generator`. */
function randomInitializer<const P extends Parameters>(
  name: string,
  parameters: P,
  fill: (tensor: Tensor, options: Values<P>) => unknown,
  ranks?: readonly [number, number],
): Initializer<readonly [...P, typeof GENERATOR]> {
  const draw = (tensor: Tensor, values: unknown) => {
    const { generator, ...rest } = values as { generator: unknown };
    return drawingFrom(checkGenerator(name, generator), () => fill(tensor, rest as Values<P>));
  };
  return initializer(name, [...parameters, GENERATOR], draw, ranks);
}

const NORMAL = [number('mean', 0), number('std', 1)] as const;
const TRUNCATED = [...NORMAL, number('a', -2), number('b', 2)] as const;
const truncNormal = inPlaceOp('truncNormal_', [tensor('tensor'), ...TRUNCATED]);
const orthogonal = inPlaceOp('orthogonal_', [tensor('tensor'), number('gain')]);
const MATRIX = [2, 2] as const;
const WEIGHT = [2, Infinity] as const;

/** Uniform numbers from `a` to `b`. */
export const uniform_ = randomInitializer('uniform_', [number('a', 0), number('b', 1)], (t, { a, b }) =>
  t.uniform_(a, b),
);
/** Normal numbers. */
export const normal_ = randomInitializer('normal_', NORMAL, (t, given) => t.normal_(given));
/** Normal numbers, given that they lie between `a` and `b`. */
export const truncNormal_ = randomInitializer('truncNormal_', TRUNCATED, (t, given) => truncNormal(t, given));
/** One value. */
export const constant_ = initializer('constant_', [scalar('val')], (t, { val }) => t.fill_(val));
/** Ones. */
export const ones_ = initializer('ones_', [], (t) => t.fill_(1));
/** Zeros. */
export const zeros_ = initializer('zeros_', [], (t) => t.zero_());
/** The identity matrix. */
export const eye_ = initializer('eye_', [], (t) => t.zero_().diagonal().fill_(1), MATRIX);
/** `gain` times a random matrix of orthonormal rows or columns. Later dimensions count as one. */
export const orthogonal_ = randomInitializer(
  'orthogonal_',
  [finite('gain', 1)],
  (t, { gain }) => orthogonal(t, gain),
  WEIGHT,
);

/** The kernel of a convolution that passes its input through. */
export const dirac_ = initializer(
  'dirac_',
  [positive('groups', 1)],
  (t, { groups }) => {
    if (t.size(0) % groups !== 0) refuse('dirac_', `${t.size(0)} channels do not split into ${groups} groups`);
    const centre = t.shape.slice(2).map((size) => size >> 1);
    t.zero_()
      .at('...', ...centre)
      .unflatten(0, [groups, -1])
      .diagonal(0, 1, 2)
      .fill_(1);
  },
  [3, 5],
);

/** Normal numbers, with a fraction `sparsity` of each column set to zero. */
export const sparse_ = randomInitializer(
  'sparse_',
  [fraction('sparsity'), amount('std', 0.01)],
  (t, { sparsity, std }) => {
    const shuffled = randLike(t, { dtype: 'float32' }).argsort(0);
    t.normal_(0, std).maskedFill_(shuffled.lt(Math.ceil(sparsity * t.size(0))), 0);
  },
  MATRIX,
);

/** How many inputs each output of a weight has, and how many outputs each input. */
const fans = (t: Tensor) => ({ fan_in: t.numel() / t.size(0), fan_out: t.numel() / t.size(1) });

const XAVIER = [amount('gain', 1)] as const;
const KAIMING = [
  finite('a', 0),
  oneOf('fan_in', 'fan_out')('mode', 'fan_in'),
  nonlinearity('nonlinearity', 'leaky_relu'),
] as const;
const xavierStd = (t: Tensor, { gain }: Values<typeof XAVIER>) =>
  gain * Math.sqrt(2 / (fans(t).fan_in + fans(t).fan_out));
const kaimingStd = (t: Tensor, { a, mode, nonlinearity }: Values<typeof KAIMING>) =>
  calculateGain(nonlinearity, a) / Math.sqrt(fans(t)[mode]);
const uniformWith = (t: Tensor, std: number) => t.uniform_(-Math.sqrt(3) * std, Math.sqrt(3) * std);

/** Uniform numbers, scaled for both the inputs and the outputs. */
export const xavierUniform_ = randomInitializer(
  'xavierUniform_',
  XAVIER,
  (t, given) => uniformWith(t, xavierStd(t, given)),
  WEIGHT,
);
/** Normal numbers, scaled for both the inputs and the outputs. */
export const xavierNormal_ = randomInitializer(
  'xavierNormal_',
  XAVIER,
  (t, given) => t.normal_(0, xavierStd(t, given)),
  WEIGHT,
);
/** Uniform numbers, scaled for the inputs or the outputs, and for a nonlinearity. */
export const kaimingUniform_ = randomInitializer(
  'kaimingUniform_',
  KAIMING,
  (t, given) => uniformWith(t, kaimingStd(t, given)),
  WEIGHT,
);
/** Normal numbers, scaled for the inputs or the outputs, and for a nonlinearity. */
export const kaimingNormal_ = randomInitializer(
  'kaimingNormal_',
  KAIMING,
  (t, given) => t.normal_(0, kaimingStd(t, given)),
  WEIGHT,
);
