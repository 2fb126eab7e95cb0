import { type Arguments, bind, kind, number, type Values } from '../ops/parameters.js';
import { NativeFunction } from '../runtime/message.js';
import type { Tensor } from '../tensor.js';
import { Optimizer, type Params } from './optimizer.js';

const options = (weightDecay: number) =>
  [
    number('lr', 1e-3),
    kind<readonly number[]>()('betas', [0.9, 0.999]),
    number('eps', 1e-8),
    number('weightDecay', weightDecay),
  ] as const;
const ADAM = options(0);
const ADAM_W = options(0.01);
type Options = Values<typeof ADAM>;

const adamStep = new NativeFunction('adam_step', 'Adam', [
  'parameter',
  'state',
  'state',
  'step',
  'lr',
  'betas[0]',
  'betas[1]',
  'eps',
  'weightDecay',
]);

/** Adam. Weight decay is added to the gradient. */
export class Adam extends Optimizer<Options> {
  protected readonly decouplesDecay: boolean = false;

  constructor(params: Params<Options>, ...options: Arguments<typeof ADAM>) {
    super('Adam', params, bind('Adam', ADAM, options));
  }

  protected update(parameter: Tensor, { lr, betas, eps, weightDecay }: Options): void {
    const { steps, tensors } = this.advance(parameter, 2);
    adamStep.call([parameter, ...tensors, steps, lr, betas[0], betas[1], eps, weightDecay, this.decouplesDecay]);
  }
}

/** Adam, with weight decay applied to the parameters directly. */
export class AdamW extends Adam {
  protected override readonly decouplesDecay = true;

  constructor(params: Params<Options>, ...options: Arguments<typeof ADAM_W>) {
    super(params, bind('AdamW', ADAM_W, options));
  }
}
