// Reparametrisations of a weight. The weight becomes a getter over other members, so it is never out of date.
import { describe } from '../errors.js';
import { noGrad } from '../grad-mode.js';
import { vectorNorm } from '../linalg.js';
import { randn } from '../ops/creation.js';
import { type Arguments, kind, refuse } from '../ops/parameters.js';
import { disposerOf, scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { normalize } from './functional/normalization.js';
import { addHook, removeHook } from './hooks.js';
import { Module } from './module.js';
import { ConvTranspose1d, ConvTranspose2d, ConvTranspose3d } from './modules/convolution.js';
import { amount, options, positive, ruled, text } from './options.js';
import { adopt } from './placeholders.js';
import { Buffer, Parameter } from './state.js';

const name = text('name', 'weight');
const dimension = ruled(kind<number | null>(), 'an integer or null', (dim) => dim === null || Number.isInteger(dim));
const WEIGHT_NORM = [name, dimension('dim', 0)] as const;
const SPECTRAL_NORM = [name, positive('nPowerIterations', 1), amount('eps', 1e-12), dimension('dim', null)] as const;
const REMOVING = [name] as const;

interface Reparametrisation {
  kind: 'weightNorm' | 'spectralNorm';
  /** The members that stand for the weight. The first is the weight's own parameter, renamed. */
  keys: string[];
  beforeForward?: (module: Module) => void;
}

/** By their getters, which copies of a module share. */
const reparametrisations = new WeakMap<object, Reparametrisation>();
const disposeOfRemoved = disposerOf('the removal of the norm that it was part of');

const memberOf = (module: Module, key: string): Tensor => Reflect.get(module, key);
const reparametrisationOf = (module: Module, name: string) =>
  reparametrisations.get(Object(Object.getOwnPropertyDescriptor(module, name)?.get));

function weightOf(caller: string, module: Module, name: string, dim: number | null): Parameter {
  if (!((module as unknown) instanceof Module)) refuse(caller, `${describe(module)} is not a module`);
  const path = `${module.constructor.name}.${name}`;
  const existing = reparametrisationOf(module, name);
  if (existing) refuse(caller, `${path} already has a ${existing.kind}`);
  const weight = Reflect.get(module, name);
  if (!(weight instanceof Parameter)) refuse(caller, `${path} is ${describe(weight)}, but must be a parameter`);
  if (dim !== null && (dim < -weight.ndim || dim >= weight.ndim))
    refuse(caller, `dim is ${dim}, but ${path} has ${weight.ndim} dimensions`);
  return weight;
}

function install(module: Module, name: string, compute: (module: Module) => Tensor, details: Reparametrisation): void {
  function get(this: Module): Tensor {
    return scope(() => compute(this));
  }
  reparametrisations.set(get, details);
  Object.defineProperty(module, name, { get, enumerable: false, configurable: true });
  if (details.beforeForward) addHook(module, 'preparation', details.beforeForward);
}

function uninstall(caller: string, kind: Reparametrisation['kind'], module: Module, args: unknown[]): void {
  if (!((module as unknown) instanceof Module)) refuse(caller, `${describe(module)} is not a module`);
  const { name } = options(caller, REMOVING, args);
  const details = reparametrisationOf(module, name);
  if (details?.kind !== kind) refuse(caller, `${module.constructor.name}.${name} has no ${kind}`);
  const [weight, ...others] = details.keys.map((key) => memberOf(module, key)) as [Tensor, ...Tensor[]];
  scope(() => noGrad(() => adopt(weight, memberOf(module, name))));
  weight.grad = null;
  others.forEach(disposeOfRemoved);
  for (const key of [name, ...details.keys]) Reflect.deleteProperty(module, key);
  Reflect.set(module, name, weight);
  if (details.beforeForward) removeHook(module, details.beforeForward);
}

/** A row for each position along `dim`. */
const asMatrix = (weight: Tensor, dim: number): Tensor => weight.movedim(dim, 0).reshape(weight.size(dim), -1);

/** The norm of each slice along `dim`, shaped to broadcast. As in PyTorch, -1 means the whole tensor, like null. */
function normExceptDim(weight: Tensor, dim: number | null): Tensor {
  if (dim === null || dim === -1) return vectorNorm(weight);
  const shape = weight.shape.map(() => 1).with(dim, weight.size(dim));
  return vectorNorm(asMatrix(weight, dim), 2, 1).reshape(shape);
}

/** Splits a module's weight into a length, `weight_g`, and a direction, `weight_v`, for each slice along `dim`. */
export function weightNorm<Model extends Module>(module: Model, ...args: Arguments<typeof WEIGHT_NORM>): Model {
  const { name, dim } = options('weightNorm', WEIGHT_NORM, args);
  const weight = weightOf('weightNorm', module, name, dim);
  const [g, v] = [`${name}_g`, `${name}_v`];
  Object.assign(module, { [g]: scope(() => new Parameter(normExceptDim(weight.detach(), dim))), [v]: weight });
  const compute = (owner: Module) =>
    memberOf(owner, v).mul(memberOf(owner, g).div(normExceptDim(memberOf(owner, v), dim)));
  install(module, name, compute, { kind: 'weightNorm', keys: [v, g] });
  return module;
}

/** Undoes `weightNorm`, and leaves the weight with the value that it has now. */
export function removeWeightNorm<Model extends Module>(module: Model, ...args: Arguments<typeof REMOVING>): Model {
  uninstall('removeWeightNorm', 'weightNorm', module, args);
  return module;
}

/**
 * Divides a module's weight, now `weight_orig`, by its largest singular value. Each `forward` in training improves the
 * estimate of that, by power iteration on the buffers `weight_u` and `weight_v`.
 */
export function spectralNorm<Model extends Module>(module: Model, ...args: Arguments<typeof SPECTRAL_NORM>): Model {
  const { name, nPowerIterations, eps, dim: given } = options('spectralNorm', SPECTRAL_NORM, args);
  const isTransposed = [ConvTranspose1d, ConvTranspose2d, ConvTranspose3d].some((type) => module instanceof type);
  const dim = given ?? (isTransposed ? 1 : 0);
  const weight = weightOf('spectralNorm', module, name, dim);
  const keys = ['orig', 'u', 'v'].map((suffix) => `${name}_${suffix}`);
  const membersOf = (owner: Module) => keys.map((key) => memberOf(owner, key)) as [Tensor, Tensor, Tensor];
  const unit = (vector: Tensor) => normalize(vector, 2, 0, eps);

  const { dtype, device } = weight;
  const vectors = [weight.size(dim), weight.numel() / weight.size(dim)].map((size) =>
    scope(() => new Buffer(unit(randn([size], { dtype, device })))),
  );
  for (const [index, member] of [weight, ...vectors].entries()) Reflect.set(module, keys[index] as string, member);

  const iterate = (owner: Module) => {
    const [original, u, v] = membersOf(owner);
    const matrix = asMatrix(original.detach(), dim);
    for (let i = 0; i < nPowerIterations; i++) u.copy_(unit(matrix.mv(v.copy_(unit(matrix.t().mv(u))))));
  };
  const compute = (owner: Module) => {
    const [original, u, v] = membersOf(owner);
    // Cloned, because a second forward pass may overwrite them before the backward pass of the first.
    return original.div(u.clone().dot(asMatrix(original, dim).mv(v.clone())));
  };
  const beforeForward = (owner: Module) => owner.training && scope(() => iterate(owner));
  install(module, name, compute, { kind: 'spectralNorm', keys, beforeForward });
  return module;
}

/** Undoes `spectralNorm`, and leaves the weight with the value that it has now. */
export function removeSpectralNorm<Model extends Module>(module: Model, ...args: Arguments<typeof REMOVING>): Model {
  uninstall('removeSpectralNorm', 'spectralNorm', module, args);
  return module;
}
