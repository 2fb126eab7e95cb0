import { TensorweftError } from '../errors.js';
import { type Arguments, bind, flag, number, type Values } from '../ops/parameters.js';
import { NativeFunction } from '../runtime/message.js';
import type { Tensor } from '../tensor.js';
import { Optimizer, type Params } from './optimizer.js';

const OPTIONS = [
  number('lr', 1e-3),
  number('momentum', 0),
  number('dampening', 0),
  number('weightDecay', 0),
  flag('nesterov', false),
] as const;
type Options = Values<typeof OPTIONS>;

const sgdStep = new NativeFunction('sgd_step', 'SGD', [
  'parameter',
  'velocity',
  'first',
  ...OPTIONS.map(({ name }) => name),
]);

/** Stochastic gradient descent, with optional momentum. */
export class SGD extends Optimizer<Options> {
  constructor(params: Params<Options>, ...options: Arguments<typeof OPTIONS>) {
    super('SGD', params, bind('SGD', OPTIONS, options));
    if (this.paramGroups.some(({ nesterov, momentum, dampening }) => nesterov && (momentum === 0 || dampening !== 0))) {
      throw new TensorweftError('INVALID_ARGUMENT', 'SGD: nesterov needs a momentum and no dampening');
    }
  }

  protected update(parameter: Tensor, { lr, momentum, dampening, weightDecay, nesterov }: Options): void {
    const state = momentum === 0 ? undefined : this.advance(parameter, 1);
    sgdStep.call([
      parameter,
      state?.tensors[0] ?? null,
      state?.steps === 1,
      lr,
      momentum,
      dampening,
      weightDecay,
      nesterov,
    ]);
  }
}
