import { describe } from '../errors.js';
import { enableGrad, noGrad } from '../grad-mode.js';
import { aFunction, amount, oneOf, options, positive } from '../nn/options.js';
import { parametersToVector, vectorToParameters } from '../nn/utils.js';
import { zerosLike } from '../ops/creation.js';
import { type Arguments, refuse, type Values } from '../ops/parameters.js';
import { carry, scope, scopeOf } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import { type Algorithm, defaultsOf } from './algorithm.js';
import type { ParamGroup } from './group.js';
import { strongWolfe } from './line-search.js';
import { Optimizer, type Params } from './optimizer.js';

const OPTIONS = [
  amount('lr', 1),
  positive('maxIter', 20),
  positive('maxEval', null),
  amount('toleranceGrad', 1e-7),
  amount('toleranceChange', 1e-9),
  positive('historySize', 100),
  oneOf('strong_wolfe')('lineSearchFn', null),
] as const;
export type LbfgsOptions = Values<typeof OPTIONS>;
const STEPPING = [aFunction<() => unknown>()('closure')] as const;

const lbfgs: Algorithm<LbfgsOptions> = {
  name: 'LBFGS',
  parameters: OPTIONS,
  slots: {},
  problem: (_options, params, earlier) =>
    (earlier > 0 || params.length === 0 || params.some(({ layout }) => layout !== 'strided')) &&
    'it takes one group, of dense parameters',
};

/** A pair with less curvature than this would spoil the estimate of the Hessian. */
const LEAST_CURVATURE = 1e-10;

/** What one iteration leaves for the next. It is the first parameter's state, under PyTorch's names. */
interface Memory {
  /** The last direction and step, and the gradient that they came from. */
  d: Tensor;
  t: number;
  prev_flat_grad: Tensor;
  /** The recent changes in the gradient and in the parameters, and the reciprocals of their dot products. */
  old_dirs: readonly Tensor[];
  old_stps: readonly Tensor[];
  ro: readonly number[];
  /** The scale of the identity from which the estimate of the inverse Hessian starts. */
  H_diag: number;
}
type History = Omit<Memory, 'd' | 't' | 'prev_flat_grad'>;

const NO_HISTORY: History = { old_dirs: [], old_stps: [], ro: [], H_diag: 1 };

/** The loss and its gradient at some values of the parameters. */
interface Evaluation {
  loss: number;
  gradient: Tensor;
}

const scopeOfClosure = scopeOf('LBFGS, after the call of its closure that made it', 'give it to tw.keep()');

const largest = (vector: Tensor): number => vector.abs().amax().item();

/** The history, with the move that led to `gradient`. */
function extended({ d, t, prev_flat_grad, ...history }: Memory, gradient: Tensor, size: number): History {
  const [y, s] = [gradient.sub(prev_flat_grad), d.mul(t)];
  const curvature = y.dot(s).item();
  if (!(curvature > LEAST_CURVATURE)) return history;
  return {
    old_dirs: [...history.old_dirs, y].slice(-size),
    old_stps: [...history.old_stps, s].slice(-size),
    ro: [...history.ro, 1 / curvature].slice(-size),
    H_diag: curvature / y.dot(y).item(),
  };
}

/** The two-loop recursion. Its coefficients stay tensors, so that nothing is read back from a GPU. */
function descentDirection({ old_dirs, old_stps, ro, H_diag }: History, gradient: Tensor): Tensor {
  const pairs = ro.map((rho, i) => ({ rho, y: old_dirs[i] as Tensor, s: old_stps[i] as Tensor }));
  const direction = gradient.neg();
  const alphas: Tensor[] = [];
  for (const { rho, y, s } of pairs.toReversed()) {
    const alpha = s.dot(direction).mul(rho);
    direction.addcmul_(y, alpha, { value: -1 });
    alphas.push(alpha);
  }
  direction.mul_(H_diag);
  for (const { rho, y, s } of pairs)
    direction.addcmul_(s, (alphas.pop() as Tensor).sub(y.dot(direction), { alpha: rho }));
  return direction;
}

/** One call of `step`. */
class Descent {
  private evaluations = 0;
  private iterations = 0;

  constructor(
    private readonly group: ParamGroup<LbfgsOptions>,
    private readonly state: Partial<Memory>,
    private readonly closure: () => unknown,
  ) {}

  /** Gives what the closure did the first time. */
  run(): unknown {
    const first = this.callClosure();
    scope(() => {
      let here: Evaluation | null = this.evaluationOf(first);
      if (largest(here.gradient) <= this.group.toleranceGrad) return;
      while (here) here = carry<Evaluation | null>(here, (from) => this.iterate(from as Evaluation));
    });
    return first;
  }

  private callClosure(): unknown {
    this.evaluations++;
    return scopeOfClosure(() => enableGrad(this.closure));
  }

  private evaluationOf(loss: unknown): Evaluation {
    if (typeof loss !== 'number' && !(loss instanceof Tensor))
      refuse('step', `the closure returned ${describe(loss)}, but must return the loss`);
    const gradient = parametersToVector(this.group.params.map((each) => each.grad ?? zerosLike(each)));
    return { loss: typeof loss === 'number' ? loss : loss.item(), gradient };
  }

  private evaluate(): Evaluation {
    return scope(() => this.evaluationOf(this.callClosure()));
  }

  private get maxEval(): number {
    return this.group.maxEval ?? Math.floor(1.25 * this.group.maxIter);
  }

  /** Moves the parameters once. It gives the evaluation where they now are, or null if it is time to stop. */
  private iterate({ loss, gradient }: Evaluation): Evaluation | null {
    const { params, lr, maxIter, toleranceGrad, toleranceChange, historySize, lineSearchFn } = this.group;
    const isFirst = !this.state.d;
    const history = isFirst ? NO_HISTORY : extended({ ...(this.state as Memory) }, gradient, historySize);
    const d = scope(() => descentDirection(history, gradient));
    const t = isFirst ? Math.min(1, 1 / gradient.abs().sum().item()) * lr : lr;
    Object.assign(this.state, { ...history, d, t, prev_flat_grad: gradient });
    const slope = gradient.dot(d).item();
    if (slope > -toleranceChange) return null;

    const origin = parametersToVector(params);
    const moveTo = (step: number) => scope(() => vectorToParameters(origin.add(d, { alpha: step }), params));
    const reach = largest(d);
    let next: (Evaluation & { step: number }) | null = null;
    if (lineSearchFn) {
      const probe = (step: number) => {
        moveTo(step);
        const found = this.evaluate();
        return { ...found, step, slope: found.gradient.dot(d).item() };
      };
      try {
        next = strongWolfe(probe, { loss, gradient, step: 0, slope }, t, reach, this.maxEval - this.evaluations);
      } finally {
        // If the closure threw, the parameters go back to where they were.
        this.state.t = next?.step ?? 0;
        moveTo(this.state.t);
      }
    } else {
      moveTo(t);
    }
    if (++this.iterations >= maxIter) return null;
    next ??= { ...this.evaluate(), step: t };

    const hasSettled = Math.abs(next.step) * reach <= toleranceChange || Math.abs(next.loss - loss) < toleranceChange;
    return hasSettled || this.evaluations >= this.maxEval || largest(next.gradient) <= toleranceGrad ? null : next;
  }
}

/** Limited-memory BFGS, for a deterministic loss. All its parameters are one group, on one device. */
export class LBFGS extends Optimizer<LbfgsOptions> {
  /** @internal */
  static readonly parameters = OPTIONS;
  constructor(params: Params<LbfgsOptions>, ...options: Arguments<typeof OPTIONS>) {
    super(params, defaultsOf(lbfgs, options));
  }

  /**
   * Takes up to `maxIter` steps. `closure` clears the gradients, computes them and returns the loss. Each call of it is a
   * scope, and the first one's result is returned.
   */
  override step<Loss extends Tensor | number>(closure?: () => Loss): Loss;
  override step(...args: unknown[]): unknown {
    const { closure } = options('step', STEPPING, args);
    const group = this.paramGroups[0] as ParamGroup<LbfgsOptions>;
    return noGrad(() => new Descent(group, this.state.get(group.params[0] as Tensor), closure).run());
  }
}
