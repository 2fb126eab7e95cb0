import { describe } from '../errors.js';
import { type Arguments, bind, kind, number, refuse } from '../ops/parameters.js';
import { DISPOSE, HandleGroup, scope, tensorsIn } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import type { Operand } from '../types.js';
import { type Constraint, independent, real } from './constraints.js';
import { anotherHandle, requireTensor, sumLast, unsupported } from './tensors.js';

export const CACHE_SIZE = number('cacheSize', 0);

/** For a handle that a cache gave out, the tensor that it stands for. */
const originals = new WeakMap<Tensor, Tensor>();
const originalOf = (tensor: Tensor) => originals.get(tensor) ?? tensor;
/** Each caching transform's last result. It is only compared, so the transform does not count it among its handles. */
const lastResults = new WeakMap<Transform, { result: Tensor; isInverse: boolean }>();

function standIn(tensor: Tensor): Tensor {
  const handle = anotherHandle(tensor);
  originals.set(handle, originalOf(tensor));
  return handle;
}

/**
 * An invertible function, for `TransformedDistribution`. A subclass defines `call`, `invert` and `logAbsDetJacobian`.
 * Scopes treat it as they do a tensor.
 */
export abstract class Transform extends HandleGroup {
  /** If it is 1, undoing the last call gives that call's very argument, with no rounding. */
  readonly cacheSize: number;
  /** @internal */
  private lastArgument: Tensor | null = null;

  constructor(cacheSize = 0) {
    super();
    if (cacheSize !== 0 && cacheSize !== 1)
      refuse(this.constructor.name, `cacheSize is ${describe(cacheSize)}, but must be 0 or 1`);
    this.cacheSize = cacheSize;
  }

  /** @internal */
  get handles(): Tensor[] {
    return tensorsIn(Object.values(this)) as Tensor[];
  }

  /** The set of its arguments. */
  get domain(): Constraint {
    return real;
  }

  /** The set of its results. */
  get codomain(): Constraint {
    return real;
  }

  /** 1 where it increases, and -1 where it decreases. `cdf` needs it. */
  get sign(): Operand {
    return unsupported(`${this.constructor.name}.sign`, 'this transform does not have it');
  }

  /** The inverse, as a transform. */
  get inv(): Transform {
    return new InverseTransform(this);
  }

  /** Applies it. */
  forward(x: Tensor): Tensor {
    return this.run(x, false);
  }

  /** Applies its inverse. */
  inverse(y: Tensor): Tensor {
    return this.run(y, true);
  }

  /** log |dy / dx| for each event, where y is the result for x. */
  abstract logAbsDetJacobian(x: Tensor, y: Tensor): Tensor;

  /** The shape of the result for an argument of this shape. */
  forwardShape(shape: readonly number[]): readonly number[] {
    return shape;
  }

  /** The same for its inverse. */
  inverseShape(shape: readonly number[]): readonly number[] {
    return shape;
  }

  /** Whether it is known to be the same function. `klDivergence` asks this. */
  equals(other: Transform): boolean {
    return other === this;
  }

  /** Releases its handles on its parameters and its cache. */
  dispose(): void {
    for (const member of Object.values(this)) if (member instanceof Tensor) member.dispose();
  }

  [DISPOSE](): void {
    this.dispose();
  }

  /** The function itself. It runs in a scope. */
  protected abstract call(x: Tensor): Tensor;
  /** Its inverse. */
  protected abstract invert(y: Tensor): Tensor;

  private run(argument: Tensor, isInverse: boolean): Tensor {
    requireTensor(this.constructor.name, isInverse ? 'y' : 'x', argument);
    const { lastArgument } = this;
    const last = lastResults.get(this);
    if (
      last?.result === originalOf(argument) &&
      last.isInverse !== isInverse &&
      lastArgument &&
      lastArgument.handle >= 0
    )
      return standIn(lastArgument);
    // Returning the transform keeps the caches of its parts.
    const [result] = scope(() => [isInverse ? this.invert(argument) : this.call(argument), this] as const);
    if (this.cacheSize === 0) return result;
    this.lastArgument = standIn(argument);
    lastArgument?.dispose();
    lastResults.set(this, { result: originalOf(result), isInverse });
    return result;
  }
}

class InverseTransform extends Transform {
  constructor(private readonly original: Transform) {
    super();
  }

  override get domain(): Constraint {
    return this.original.codomain;
  }

  override get codomain(): Constraint {
    return this.original.domain;
  }

  override get sign(): Operand {
    return this.original.sign;
  }

  override get inv(): Transform {
    return this.original;
  }

  logAbsDetJacobian(x: Tensor, y: Tensor): Tensor {
    return scope(() => this.original.logAbsDetJacobian(y, x).neg());
  }

  override forwardShape(shape: readonly number[]): readonly number[] {
    return this.original.inverseShape(shape);
  }

  override inverseShape(shape: readonly number[]): readonly number[] {
    return this.original.forwardShape(shape);
  }

  override equals(other: Transform): boolean {
    return other instanceof InverseTransform && this.original.equals(other.original);
  }

  protected call(x: Tensor): Tensor {
    return this.original.inverse(x);
  }

  protected invert(y: Tensor): Tensor {
    return this.original.forward(y);
  }
}

/** How many dimensions an event gains through a transform. */
const growthOf = ({ domain, codomain }: Transform) => codomain.eventDim - domain.eventDim;

const COMPOSE = [kind<readonly Transform[]>()('parts'), CACHE_SIZE] as const;

/** Applies each of `parts` in turn. */
export class ComposeTransform extends Transform {
  /** @internal */
  static readonly parameters = COMPOSE;
  readonly parts: readonly Transform[];

  constructor(...args: Arguments<typeof COMPOSE>) {
    const { parts, cacheSize } = bind('ComposeTransform', COMPOSE, args);
    super(cacheSize);
    if (!Array.isArray(parts) || !parts.every((part) => part instanceof Transform))
      refuse('ComposeTransform', `expected a list of transforms, but got ${describe(parts)}`);
    this.parts = [...parts];
  }

  override get domain(): Constraint {
    const first = this.parts[0]?.domain ?? real;
    // Its events must be large enough for every part.
    const eventDim = this.parts.reduceRight((dims, part) => Math.max(dims - growthOf(part), part.domain.eventDim), 0);
    return independent(first, eventDim - first.eventDim);
  }

  override get codomain(): Constraint {
    const last = this.parts.at(-1)?.codomain ?? real;
    const eventDim = this.parts.reduce((dims, part) => dims + growthOf(part), this.domain.eventDim);
    return independent(last, eventDim - last.eventDim);
  }

  override get sign(): Operand {
    const times = (a: Operand, b: Operand) =>
      a instanceof Tensor ? a.mul(b) : b instanceof Tensor ? b.mul(a) : Number(a) * Number(b);
    return scope(() => this.parts.map((part) => part.sign).reduce(times, 1));
  }

  logAbsDetJacobian(x: Tensor, y: Tensor): Tensor {
    requireTensor('ComposeTransform', 'x', x);
    const [total] = scope(() => {
      let sum = x.newZeros([]).expand(x.shape.slice(0, x.ndim - this.domain.eventDim));
      let [argument, eventDim] = [x, this.domain.eventDim];
      for (const [index, part] of this.parts.entries()) {
        const result = index === this.parts.length - 1 ? y : part.forward(argument);
        sum = sum.add(sumLast(part.logAbsDetJacobian(argument, result), eventDim - part.domain.eventDim));
        [argument, eventDim] = [result, eventDim + growthOf(part)];
      }
      return [sum, this] as const;
    });
    return total;
  }

  override forwardShape(shape: readonly number[]): readonly number[] {
    return this.parts.reduce((each, part) => part.forwardShape(each), shape);
  }

  override inverseShape(shape: readonly number[]): readonly number[] {
    return this.parts.reduceRight((each, part) => part.inverseShape(each), shape);
  }

  override equals(other: Transform): boolean {
    if (!(other instanceof ComposeTransform) || other.parts.length !== this.parts.length) return false;
    return this.parts.every((part, index) => part.equals(other.parts[index] as Transform));
  }

  protected call(x: Tensor): Tensor {
    return this.parts.reduce((each, part) => part.forward(each), standIn(x));
  }

  protected invert(y: Tensor): Tensor {
    return this.parts.reduceRight((each, part) => part.inverse(each), standIn(y));
  }
}
