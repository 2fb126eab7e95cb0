import { describe } from '../errors.js';
import { noGrad } from '../grad-mode.js';
import { fullLike } from '../ops/creation.js';
import { flag, refuse } from '../ops/parameters.js';
import { areSame } from '../runtime/guards.js';
import { DISPOSE, HandleGroup, scope, tensorsIn } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import type { Ints, Operand } from '../types.js';
import type { Constraint } from './constraints.js';
import {
  broadcast,
  broadcastAll,
  closedForm,
  expanded,
  refuseShape,
  requireAll,
  requireTensor,
  type Shape,
  shapeFrom,
  unsupported,
} from './tensors.js';

export const VALIDATE_ARGS = flag('validateArgs', null);

let validatesByDefault = true;

/**
 * A batch of probability distributions. Scopes, `tw.keep` and `tw.compile` treat it as they do a tensor. A subclass
 * keeps its parameters as properties, whose shapes start with `batchShape`, and overrides the members that it has.
 */
export class Distribution extends HandleGroup {
  /** The shape of the batch of independent distributions. */
  readonly batchShape: readonly number[];
  /** The shape of one draw from one distribution. */
  readonly eventShape: readonly number[];
  /** Whether it checks its parameters, and the values that it is given. */
  readonly validateArgs: boolean;
  /** @internal Whether it made the distributions that it holds, and so disposes of them. */
  ownsParts = false;

  constructor(batchShape: Ints = [], eventShape: Ints = [], validateArgs: boolean | null = null) {
    super();
    this.batchShape = shapeFrom(this.name, 'batchShape', batchShape);
    this.eventShape = shapeFrom(this.name, 'eventShape', eventShape);
    this.validateArgs = requireFlag(this.name, validateArgs ?? validatesByDefault);
  }

  /** Sets `validateArgs` for the distributions that are made from now on. It starts as true. */
  static setDefaultValidateArgs(value: boolean): void {
    validatesByDefault = requireFlag('setDefaultValidateArgs', value);
  }

  /** @internal */
  get name(): string {
    return this.constructor.name;
  }

  /** @internal */
  get handles(): Tensor[] {
    return tensorsIn(Object.values(this)) as Tensor[];
  }

  /** The set that each parameter must lie in. */
  get argConstraints(): Record<string, Constraint> {
    return {};
  }

  /** The set that the samples lie in. */
  get support(): Constraint {
    return this.lacks('support');
  }

  /** Whether it has `rsample`. */
  get hasRsample(): boolean {
    return this.rsample !== Distribution.prototype.rsample;
  }

  /** Whether it has `enumerateSupport`. */
  get hasEnumerateSupport(): boolean {
    return this.enumerateSupport !== Distribution.prototype.enumerateSupport;
  }

  /** The mean. */
  get mean(): Tensor {
    return this.lacks('mean');
  }

  /** The most probable value. */
  get mode(): Tensor {
    return this.lacks('mode');
  }

  /** The variance. */
  get variance(): Tensor {
    return this.lacks('variance');
  }

  /** The standard deviation. */
  get stddev(): Tensor {
    return scope(() => this.variance.sqrt());
  }

  /** Random values of shape [...sampleShape, ...batchShape, ...eventShape], with no gradient. */
  sample(sampleShape: Ints = []): Tensor {
    return this.hasRsample ? noGrad(() => this.rsample(sampleShape)) : this.lacks('sample');
  }

  /** The same, with a gradient for the parameters. */
  rsample(_sampleShape: Ints = []): Tensor {
    return this.lacks('rsample');
  }

  /** The logarithm of the density, or of the probability, at each value. */
  logProb(_value: Tensor): Tensor {
    return this.lacks('logProb');
  }

  /** The probability of a sample that is at most the value. */
  cdf(_value: Tensor): Tensor {
    return this.lacks('cdf');
  }

  /** The inverse of `cdf`. */
  icdf(_value: Tensor): Tensor {
    return this.lacks('icdf');
  }

  /** The entropy, in nats. */
  entropy(): Tensor {
    return this.lacks('entropy');
  }

  /** e to the power of the entropy. */
  perplexity(): Tensor {
    return scope(() => this.entropy().exp());
  }

  /** Every possible value, along a new first dimension. Unless `expand` is true, the batch dimensions have size 1. */
  enumerateSupport(_expand = true): Tensor {
    return this.lacks('enumerateSupport');
  }

  /** The same distributions, repeated over a larger batch without copying. */
  expand(batchShape: Ints): this {
    const caller = `${this.name}.expand`;
    const shape = shapeFrom(caller, 'batchShape', batchShape);
    if (!areSame(broadcast(caller, this.batchShape, shape), shape))
      refuseShape(caller, `a batch of shape ${describe(this.batchShape)} cannot expand to ${describe(shape)}`);
    const widened = (own: Shape) => [...shape, ...own.slice(this.batchShape.length)];
    const expandMember = (name: string, member: unknown) => {
      if (member instanceof Distribution) return member.expand(widened(member.batchShape));
      if (!(member instanceof Tensor)) return member;
      return expanded(member, this.isBatched(name) ? widened(member.shape) : member.shape);
    };
    return scope(() => {
      const copy = Object.create(Object.getPrototypeOf(this));
      for (const [name, member] of Object.entries(this)) copy[name] = expandMember(name, member);
      return Object.assign(copy, { batchShape: shape, ownsParts: true });
    });
  }

  /** Releases its handles on its parameters. The tensors, distributions and transforms that it was given stay yours. */
  dispose(): void {
    for (const member of Object.values(this)) {
      if (member instanceof Tensor || (this.ownsParts && member instanceof Distribution)) member.dispose();
    }
  }

  [DISPOSE](): void {
    this.dispose();
  }

  override toString(): string {
    return `${this.name}(batchShape: ${describe(this.batchShape)}, eventShape: ${describe(this.eventShape)})`;
  }

  /** The shape of a sample. */
  protected extendedShape(sampleShape: Ints): number[] {
    return [...shapeFrom(`${this.name}.sample`, 'sampleShape', sampleShape), ...this.batchShape, ...this.eventShape];
  }

  /** If `validateArgs` is set, requires each parameter to meet its entry of `argConstraints`. */
  protected validateParameters(parameters: object = this): void {
    if (!this.validateArgs) return;
    for (const [name, constraint] of Object.entries(this.argConstraints)) {
      if (Object.hasOwn(parameters, name)) requireWithin(this.name, name, Reflect.get(parameters, name), constraint);
    }
  }

  /** If `validateArgs` is set, requires a value to have a sample's shape and to lie in the support. */
  protected validateSample(value: Tensor): void {
    requireTensor(this.name, 'value', value);
    if (!this.validateArgs) return;
    const { shape } = value;
    if (!areSame(shape.slice(Math.max(shape.length - this.eventShape.length, 0)), this.eventShape))
      refuseShape(this.name, `value has shape ${describe(shape)}, which must end in ${describe(this.eventShape)}`);
    broadcast(this.name, shape, [...this.batchShape, ...this.eventShape]);
    requireWithin(this.name, 'value', value, this.support);
  }

  /** @internal Whether the shape of the tensor in this property starts with `batchShape`. */
  protected isBatched(_name: string): boolean {
    return true;
  }

  /** @internal Takes the properties that `make` gives, and leaves no other tensor behind, even if it throws. */
  protected build(make: () => object): void {
    scope(() => Object.assign(this, make()));
  }

  /** @internal Runs `body` in a scope that spares the caches of this distribution's transforms. */
  protected scoped(body: () => Tensor): Tensor {
    return scope(() => [body(), this] as const)[0];
  }

  /** @internal `broadcastAll`, validated. */
  protected checked<Name extends string>(given: Record<Name, Operand>) {
    const parameters = broadcastAll(this.name, given);
    // A constraint may refer to another parameter.
    Object.assign(this, parameters).validateParameters(parameters);
    return parameters;
  }

  private lacks(member: string): never {
    return unsupported(`${this.name}.${member}`, 'this distribution does not have it');
  }
}

function requireFlag(caller: string, value: unknown): boolean {
  return typeof value === 'boolean'
    ? value
    : refuse(caller, `validateArgs is ${describe(value)}, but must be a boolean`);
}

function requireWithin(caller: string, name: string, value: Tensor, constraint: Constraint): void {
  scope(() => requireAll(caller, constraint.check(value), `${name} must be ${constraint.description}`));
}

export function requireDistribution(caller: string, name: string, value: unknown): asserts value is Distribution {
  if (!(value instanceof Distribution)) refuse(caller, `${name} is ${describe(value)}, but must be a distribution`);
}

/** A distribution of single numbers, whose members are the closed forms that are listed under its family's name. */
export abstract class ScalarDistribution extends Distribution {
  /** @internal */
  private readonly family: string;
  /** @internal In the order in which the formulas take them. */
  private readonly parameterNames: readonly string[];

  /** @internal */
  constructor(family: string, given: Record<string, Operand>, validateArgs: boolean | null) {
    super([], [], validateArgs);
    this.family = family;
    this.parameterNames = Object.keys(given);
    this.build(() => this.checked(given));
  }

  /** @internal */
  get parameters(): [Tensor, ...Tensor[]] {
    return this.parameterNames.map((name) => Reflect.get(this, name) as Tensor) as [Tensor];
  }

  /** @internal */
  evaluate(member: string, ...values: Tensor[]): Tensor {
    return closedForm(`${this.family}.${member}`, ...this.parameters, ...values);
  }

  override logProb(value: Tensor): Tensor {
    this.validateSample(value);
    return this.evaluate('logProb', value);
  }

  /** @internal A moment that is the same for every parameter. */
  protected constant(value: number): Tensor {
    return fullLike(this.parameters[0], value);
  }
}

/** One whose distribution function, its inverse and its entropy have closed forms too. */
export abstract class InvertibleDistribution extends ScalarDistribution {
  override cdf(value: Tensor): Tensor {
    this.validateSample(value);
    return this.evaluate('cdf', value);
  }

  override icdf(value: Tensor): Tensor {
    requireTensor(`${this.name}.icdf`, 'value', value);
    return this.evaluate('icdf', value);
  }

  override entropy(): Tensor {
    return this.evaluate('entropy');
  }
}
