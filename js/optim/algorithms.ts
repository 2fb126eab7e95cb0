import { amount, isAmount, ruled, toggle } from '../nn/options.js';
import { type Arguments, byName, kind, type Values } from '../ops/parameters.js';
import { NativeFunction } from '../runtime/message.js';
import { type Algorithm, always, defaultsOf } from './algorithm.js';
import { Optimizer, type Params } from './optimizer.js';

export const maximize = toggle('maximize', false);
const momentum = amount('momentum', 0);
export const eps = amount('eps', 1e-8);

const SGD_OPTIONS = [
  amount('lr', 1e-3),
  momentum,
  amount('dampening', 0),
  amount('weightDecay', 0),
  toggle('nesterov', false),
  maximize,
] as const;
export type SgdOptions = Values<typeof SGD_OPTIONS>;
const sgdStep = new NativeFunction('sgd_step', 'step');

const sgd: Algorithm<SgdOptions> = {
  name: 'SGD',
  parameters: SGD_OPTIONS,
  slots: { momentum_buffer: ({ momentum }) => momentum },
  problem: ({ nesterov, momentum, dampening }) =>
    nesterov && (momentum === 0 || dampening !== 0) && 'nesterov needs a momentum and no dampening',
  step(group) {
    const { nesterov, maximize } = group.values;
    sgdStep.call([group.members, ...group.numbers('lr', 'momentum', 'dampening', 'weightDecay'), nesterov, maximize]);
  },
};

/** Stochastic gradient descent, with optional momentum. */
export class SGD extends Optimizer<SgdOptions> {
  /** @internal */
  static readonly parameters = SGD_OPTIONS;
  constructor(params: Params<SgdOptions>, ...options: Arguments<typeof SGD_OPTIONS>) {
    super(params, defaultsOf(sgd, options));
  }
}

export const betas = ruled(
  kind<readonly number[]>(),
  'two numbers from 0 up to but not including 1',
  (value) => Array.isArray(value) && value.length === 2 && value.every((beta) => isAmount(beta) && beta < 1),
);
const adamOptions = (weightDecay: number) =>
  [
    amount('lr', 1e-3),
    betas('betas', [0.9, 0.999]),
    eps,
    amount('weightDecay', weightDecay),
    toggle('amsgrad', false),
    maximize,
  ] as const;
type AdamParameters = ReturnType<typeof adamOptions>;
export type AdamOptions = Values<AdamParameters>;
const adamStep = new NativeFunction('adam_step', 'step');

const adam = (name: string, weightDecay: number, decoupled: boolean): Algorithm<AdamOptions> => ({
  name,
  parameters: adamOptions(weightDecay),
  slots: { exp_avg: always, exp_avg_sq: always, max_exp_avg_sq: ({ amsgrad }) => amsgrad },
  step(group) {
    const { amsgrad, maximize } = group.values;
    adamStep.call([group.members, ...group.numbers('lr', 'betas', 'eps', 'weightDecay'), decoupled, amsgrad, maximize]);
  },
});

const adamAlgorithm = adam('Adam', 0, false);
const adamWAlgorithm = adam('AdamW', 0.01, true);

/** Adam. Weight decay is added to the gradient. */
export class Adam extends Optimizer<AdamOptions> {
  /** @internal */
  static readonly parameters = adamAlgorithm.parameters;
  constructor(params: Params<AdamOptions>, ...options: Arguments<AdamParameters>) {
    super(params, defaultsOf(adamAlgorithm, options));
  }
}

/** Adam, with weight decay applied to the parameters directly. */
export class AdamW extends Optimizer<AdamOptions> {
  /** @internal */
  static readonly parameters = adamWAlgorithm.parameters;
  constructor(params: Params<AdamOptions>, ...options: Arguments<AdamParameters>) {
    super(params, defaultsOf(adamWAlgorithm, options));
  }
}

const RMSPROP_OPTIONS = [
  amount('lr', 0.01),
  amount('alpha', 0.99),
  eps,
  amount('weightDecay', 0),
  momentum,
  toggle('centered', false),
  byName(maximize),
] as const;
export type RmspropOptions = Values<typeof RMSPROP_OPTIONS>;
const rmspropStep = new NativeFunction('rmsprop_step', 'step');

const rmsprop: Algorithm<RmspropOptions> = {
  name: 'RMSprop',
  parameters: RMSPROP_OPTIONS,
  slots: { square_avg: always, momentum_buffer: ({ momentum }) => momentum, grad_avg: ({ centered }) => centered },
  step(group) {
    const { centered, maximize } = group.values;
    rmspropStep.call([
      group.members,
      ...group.numbers('lr', 'alpha', 'eps', 'weightDecay', 'momentum'),
      centered,
      maximize,
    ]);
  },
};

/** Divides each gradient by its running root mean square, or if `centered`, by its running deviation. */
export class RMSprop extends Optimizer<RmspropOptions> {
  /** @internal */
  static readonly parameters = RMSPROP_OPTIONS;
  constructor(params: Params<RmspropOptions>, ...options: Arguments<typeof RMSPROP_OPTIONS>) {
    super(params, defaultsOf(rmsprop, options));
  }
}
