// The transforms that act on each element alone.
import { describe } from '../errors.js';
import { logsigmoid, softplus } from '../nn/functional/index.js';
import { full } from '../ops/creation.js';
import { finfo } from '../ops/dtypes.js';
import { type Arguments, bind, number, refuse } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import type { Operand } from '../types.js';
import { type Constraint, independent, interval, positive, real, unitInterval } from './constraints.js';
import { anotherHandle, broadcast, closedForm, like, parameter, requireTensor, sumLast } from './tensors.js';
import { CACHE_SIZE, Transform } from './transform.js';

const CACHING = [CACHE_SIZE] as const;

/** An increasing function of any real number, with no parameters. */
export abstract class IncreasingTransform extends Transform {
  /** @internal */
  static readonly parameters = CACHING;

  constructor(...args: Arguments<typeof CACHING>) {
    super(bind(new.target.name, CACHING, args).cacheSize);
  }

  override get sign(): Operand {
    return 1;
  }

  override equals(other: Transform): boolean {
    return other.constructor === this.constructor;
  }

  logAbsDetJacobian(x: Tensor, _y?: Tensor): Tensor {
    requireTensor(this.constructor.name, 'x', x);
    return this.logSlope(x);
  }

  protected abstract logSlope(x: Tensor): Tensor;
}

/** y = e^x. */
export class ExpTransform extends IncreasingTransform {
  override get codomain(): Constraint {
    return positive;
  }

  protected call(x: Tensor): Tensor {
    return x.exp();
  }

  protected invert(y: Tensor): Tensor {
    return y.log();
  }

  protected logSlope(x: Tensor): Tensor {
    return anotherHandle(x);
  }
}

function insideUnitInterval(y: Tensor): Tensor {
  const { tiny, eps } = finfo(y.dtype);
  return y.clamp(tiny, 1 - eps);
}

/** y = 1 / (1 + e^-x), kept just inside 0 and 1. */
export class SigmoidTransform extends IncreasingTransform {
  override get codomain(): Constraint {
    return unitInterval;
  }

  protected call(x: Tensor): Tensor {
    return insideUnitInterval(x.sigmoid());
  }

  protected invert(y: Tensor): Tensor {
    return insideUnitInterval(y).logit();
  }

  protected logSlope(x: Tensor): Tensor {
    return closedForm('SigmoidTransform.logAbsDetJacobian', x);
  }
}

/** y = log(1 + e^x). */
export class SoftplusTransform extends IncreasingTransform {
  override get codomain(): Constraint {
    return positive;
  }

  protected call(x: Tensor): Tensor {
    return softplus(x);
  }

  protected invert(y: Tensor): Tensor {
    return closedForm('SoftplusTransform.inverse', y);
  }

  protected logSlope(x: Tensor): Tensor {
    return logsigmoid(x);
  }
}

/** y = tanh(x). In `float32` that is 1 from x = 9 or so, and only a `cacheSize` of 1 can then give x back. */
export class TanhTransform extends IncreasingTransform {
  override get codomain(): Constraint {
    return interval(-1, 1);
  }

  protected call(x: Tensor): Tensor {
    return x.tanh();
  }

  protected invert(y: Tensor): Tensor {
    return y.atanh();
  }

  protected logSlope(x: Tensor): Tensor {
    return closedForm('TanhTransform.logAbsDetJacobian', x);
  }
}

const AFFINE = [parameter('loc'), parameter('scale'), number('eventDim', 0), CACHE_SIZE] as const;

const shapeOf = (value: Operand) => (value instanceof Tensor ? value.shape : []);
const areEqual = (a: Operand, b: Operand): boolean =>
  a instanceof Tensor ? scope(() => Boolean(a.eq(b).all().item())) : b instanceof Tensor ? areEqual(b, a) : a === b;

/** y = loc + scale × x. An event spans the last `eventDim` dimensions. */
export class AffineTransform extends Transform {
  /** @internal */
  static readonly parameters = AFFINE;
  readonly loc: Operand;
  readonly scale: Operand;
  readonly eventDim: number;

  constructor(...args: Arguments<typeof AFFINE>) {
    const { loc, scale, eventDim, cacheSize } = bind('AffineTransform', AFFINE, args);
    super(cacheSize);
    for (const [name, value] of Object.entries({ loc, scale })) {
      if (typeof value !== 'number') requireTensor('AffineTransform', name, value);
    }
    if (!Number.isInteger(eventDim) || eventDim < 0)
      refuse('AffineTransform', `eventDim is ${describe(eventDim)}, but must be a whole number from 0`);
    const own = (value: Operand) => (value instanceof Tensor ? anotherHandle(value) : value);
    [this.loc, this.scale] = scope(() => [own(loc), own(scale)] as const);
    this.eventDim = eventDim;
  }

  override get domain(): Constraint {
    return independent(real, this.eventDim);
  }

  override get codomain(): Constraint {
    return this.domain;
  }

  override get sign(): Operand {
    return this.scale instanceof Tensor ? this.scale.sign() : Math.sign(Number(this.scale));
  }

  logAbsDetJacobian(x: Tensor, _y?: Tensor): Tensor {
    requireTensor('AffineTransform', 'x', x);
    return scope(() => {
      const scale = this.scale instanceof Tensor ? this.scale : full([], this.scale, like(x));
      return sumLast(scale.abs().log().expand(this.forwardShape(x.shape)), this.eventDim);
    });
  }

  override forwardShape(shape: readonly number[]): readonly number[] {
    return broadcast('AffineTransform', shape, shapeOf(this.loc), shapeOf(this.scale));
  }

  override inverseShape(shape: readonly number[]): readonly number[] {
    return this.forwardShape(shape);
  }

  override equals(other: Transform): boolean {
    if (other === this) return true;
    return other instanceof AffineTransform && areEqual(this.loc, other.loc) && areEqual(this.scale, other.scale);
  }

  protected call(x: Tensor): Tensor {
    return closedForm('AffineTransform.forward', this.loc, this.scale, x);
  }

  protected invert(y: Tensor): Tensor {
    return closedForm('AffineTransform.inverse', this.loc, this.scale, y);
  }
}
