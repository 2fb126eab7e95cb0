// Deep copies of modules, made without calling their constructors.
import { describe } from '../errors.js';
import { noGrad } from '../grad-mode.js';
import { refuse } from '../ops/parameters.js';
import { QuantizedTensor } from '../quantized.js';
import { isMap, isPlainObject, keep, scope } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import { copyHooks, hasOwnForward } from './hooks.js';
import { Module } from './module.js';
import { isPlaceholder, isSkippingInit } from './placeholders.js';
import { mapParts } from './quantized-state.js';
import { Buffer, Parameter } from './state.js';

function copyTensor(tensor: Tensor): Tensor {
  // The new parameter is a placeholder, so it shares nothing.
  if (tensor instanceof Parameter && (isSkippingInit() || isPlaceholder(tensor)) && tensor.layout === 'strided')
    return new Parameter(tensor, tensor.requiresGrad);
  // A module may still hold an activation that its scope has disposed of.
  if (tensor.handle < 0 && !(tensor instanceof Parameter || tensor instanceof Buffer)) return tensor;
  return scope(() => {
    const data = noGrad(() => tensor.clone());
    if (tensor instanceof Buffer) return new Buffer(data, tensor.persistent);
    return tensor instanceof Parameter
      ? new Parameter(data, tensor.requiresGrad)
      : keep(data.requiresGrad_(tensor.requiresGrad));
  });
}

/** A value with nothing in it yet, or null for one that copies share, such as a function or a tokenizer. */
function emptyCopyOf(value: object): object | null {
  if (value instanceof Module) return Reflect.construct(Module, [], value.constructor);
  if (Array.isArray(value)) return [];
  if (isMap(value)) return new Map();
  if (value instanceof Set) return new Set();
  return isPlainObject(value) ? Object.create(Object.getPrototypeOf(value)) : null;
}

/** Copies a module, and the tensors and containers in it. What was one object in it is one object in the copy. */
export function copyOf<T>(root: T): T {
  const copies = new Map<object, object>();
  const copy = (value: unknown): unknown => {
    if (typeof value !== 'object' || value === null) return value;
    const known = copies.get(value);
    if (known) return known;
    const made =
      value instanceof QuantizedTensor
        ? keep(mapParts(value, (part) => part.clone()))
        : value instanceof Tensor
          ? copyTensor(value)
          : emptyCopyOf(value);
    if (made) copies.set(value, made);
    return made ?? value;
  };

  const result = copy(root) as T;
  // The loop also reaches the copies that it adds, so neither cycles nor depth need recursion.
  for (const [original, made] of copies) {
    if (original instanceof Tensor || original instanceof QuantizedTensor) continue;
    if (isMap(made)) for (const [key, value] of original as typeof made) made.set(copy(key), copy(value));
    if (made instanceof Set) for (const value of original as typeof made) made.add(copy(value));
    for (const key of Reflect.ownKeys(original)) {
      const property = Reflect.getOwnPropertyDescriptor(original, key) as PropertyDescriptor;
      Reflect.defineProperty(made, key, 'value' in property ? { ...property, value: copy(property.value) } : property);
    }
    if (original instanceof Module) {
      (made as Module).training = original.training;
      copyHooks(original, made as Module);
    }
  }
  return result;
}

/** Whether a class, or one between it and `Module`, uses private members. Only its constructor can make those. */
function hasPrivateMembers(type: object): boolean {
  if (type === Module) return false;
  return /\bthis\.#/.test(Function.prototype.toString.call(type)) || hasPrivateMembers(Object.getPrototypeOf(type));
}

/**
 * A copy of a module that shares no tensor with it, like Python's `copy.deepcopy`. Ties, modes and hooks are kept, and
 * gradients are not. Functions, and instances of other classes, are shared.
 */
export function deepCopy<Model extends Module>(module: Model): Model {
  if (!((module as unknown) instanceof Module)) refuse('deepCopy', `${describe(module)} is not a module`);
  for (const each of module.modules()) {
    const { name } = each.constructor;
    if (hasPrivateMembers(each.constructor))
      refuse('deepCopy', `${name} has #private members, which cannot be copied; make a new one, and use loadStateDict`);
    if (hasOwnForward(each))
      refuse('deepCopy', `${name}'s forward is a property, which would still use the original; make it a method`);
  }
  return copyOf(module);
}
