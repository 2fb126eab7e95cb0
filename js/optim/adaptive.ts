// The optimisers that, like Adam and RMSprop, give each element a step size of its own.
import { amount, fraction, toggle } from '../nn/options.js';
import { ones } from '../ops/creation.js';
import { type Arguments, byName, type Values } from '../ops/parameters.js';
import { NativeFunction } from '../runtime/message.js';
import { type Algorithm, always, defaultsOf } from './algorithm.js';
import { betas, eps, maximize } from './algorithms.js';
import { ON_HOST } from './group.js';
import { Optimizer, type Params } from './optimizer.js';

const weightDecay = amount('weightDecay', 0);
const decoupledWeightDecay = toggle('decoupledWeightDecay', false);
const adamFamily = (lr: number) => [amount('lr', lr), betas('betas', [0.9, 0.999]), eps, weightDecay] as const;

const ADADELTA_OPTIONS = [
  amount('lr', 1),
  fraction('rho', 0.9),
  amount('eps', 1e-6),
  weightDecay,
  byName(maximize),
] as const;
export type AdadeltaOptions = Values<typeof ADADELTA_OPTIONS>;
const adadeltaStep = new NativeFunction('adadelta_step', 'step');

const adadelta: Algorithm<AdadeltaOptions> = {
  name: 'Adadelta',
  parameters: ADADELTA_OPTIONS,
  slots: { square_avg: always, acc_delta: always },
  step(group) {
    adadeltaStep.call([group.members, ...group.numbers('lr', 'rho', 'eps', 'weightDecay'), group.values.maximize]);
  },
};

/** Scales each gradient by the running size of the updates, over that of the gradients. */
export class Adadelta extends Optimizer<AdadeltaOptions> {
  /** @internal */
  static readonly parameters = ADADELTA_OPTIONS;
  constructor(params: Params<AdadeltaOptions>, ...options: Arguments<typeof ADADELTA_OPTIONS>) {
    super(params, defaultsOf(adadelta, options));
  }
}

const ADAGRAD_OPTIONS = [
  amount('lr', 0.01),
  amount('lrDecay', 0),
  weightDecay,
  amount('initialAccumulatorValue', 0),
  amount('eps', 1e-10),
  byName(maximize),
] as const;
export type AdagradOptions = Values<typeof ADAGRAD_OPTIONS>;
const adagradStep = new NativeFunction('adagrad_step', 'step');

const adagrad: Algorithm<AdagradOptions> = {
  name: 'Adagrad',
  parameters: ADAGRAD_OPTIONS,
  slots: { sum: always },
  starts: { sum: (zeros, { initialAccumulatorValue }) => zeros.fill_(initialAccumulatorValue) },
  step(group) {
    adagradStep.call([group.members, ...group.numbers('lr', 'lrDecay', 'eps', 'weightDecay'), group.values.maximize]);
  },
};

/** Divides each gradient by the root of the sum of all its squares so far. */
export class Adagrad extends Optimizer<AdagradOptions> {
  /** @internal */
  static readonly parameters = ADAGRAD_OPTIONS;
  constructor(params: Params<AdagradOptions>, ...options: Arguments<typeof ADAGRAD_OPTIONS>) {
    super(params, defaultsOf(adagrad, options));
  }
}

const ADAMAX_OPTIONS = [...adamFamily(2e-3), byName(maximize)] as const;
export type AdamaxOptions = Values<typeof ADAMAX_OPTIONS>;
const adamaxStep = new NativeFunction('adamax_step', 'step');

const adamax: Algorithm<AdamaxOptions> = {
  name: 'Adamax',
  parameters: ADAMAX_OPTIONS,
  slots: { exp_avg: always, exp_inf: always },
  step(group) {
    adamaxStep.call([group.members, ...group.numbers('lr', 'betas', 'eps', 'weightDecay'), group.values.maximize]);
  },
};

/** Adam, with a decaying maximum of the gradient's size in place of its root mean square. */
export class Adamax extends Optimizer<AdamaxOptions> {
  /** @internal */
  static readonly parameters = ADAMAX_OPTIONS;
  constructor(params: Params<AdamaxOptions>, ...options: Arguments<typeof ADAMAX_OPTIONS>) {
    super(params, defaultsOf(adamax, options));
  }
}

const NADAM_OPTIONS = [
  ...adamFamily(2e-3),
  amount('momentumDecay', 4e-3),
  decoupledWeightDecay,
  byName(maximize),
] as const;
export type NadamOptions = Values<typeof NADAM_OPTIONS>;
const nadamStep = new NativeFunction('nadam_step', 'step');

const nadam: Algorithm<NadamOptions> = {
  name: 'NAdam',
  parameters: NADAM_OPTIONS,
  slots: { exp_avg: always, exp_avg_sq: always, mu_product: always },
  starts: { mu_product: () => ones([], ON_HOST) },
  step(group) {
    const numbers = group.numbers('lr', 'betas', 'eps', 'weightDecay', 'momentumDecay');
    nadamStep.call([group.members, ...numbers, group.values.decoupledWeightDecay, group.values.maximize]);
  },
};

/** Adam, with Nesterov momentum. */
export class NAdam extends Optimizer<NadamOptions> {
  /** @internal */
  static readonly parameters = NADAM_OPTIONS;
  constructor(params: Params<NadamOptions>, ...options: Arguments<typeof NADAM_OPTIONS>) {
    super(params, defaultsOf(nadam, options));
  }
}

const RADAM_OPTIONS = [...adamFamily(1e-3), decoupledWeightDecay, byName(maximize)] as const;
export type RadamOptions = Values<typeof RADAM_OPTIONS>;
const radamStep = new NativeFunction('radam_step', 'step');

const radam: Algorithm<RadamOptions> = {
  name: 'RAdam',
  parameters: RADAM_OPTIONS,
  slots: { exp_avg: always, exp_avg_sq: always },
  step(group) {
    const numbers = group.numbers('lr', 'betas', 'eps', 'weightDecay');
    radamStep.call([group.members, ...numbers, group.values.decoupledWeightDecay, group.values.maximize]);
  },
};

/** Rectified Adam, which trusts the mean square only as far as it has seen enough gradients. */
export class RAdam extends Optimizer<RadamOptions> {
  /** @internal */
  static readonly parameters = RADAM_OPTIONS;
  constructor(params: Params<RadamOptions>, ...options: Arguments<typeof RADAM_OPTIONS>) {
    super(params, defaultsOf(radam, options));
  }
}
