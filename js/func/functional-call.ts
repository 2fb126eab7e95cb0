import { describe } from '../errors.js';
import { Module, slotsOf } from '../nn/module.js';
import { options, toggle } from '../nn/options.js';
import { groupByMember, type Slot } from '../nn/slots.js';
import { Buffer } from '../nn/state.js';
import { kind, refuse } from '../ops/parameters.js';
import { isMap, isPlainObject, requireSynchronous, tensorsIn } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';

/** Tensors by the state keys of the members that they stand in for. */
export type Members = Readonly<Record<string, Tensor>> | ReadonlyMap<string, Tensor>;

const OPTIONS = [kind<object>()('kwargs', null), toggle('tieWeights', true), toggle('strict', false)] as const;

const fail = (problem: string) => refuse('functionalCall', problem);

function merged(dictionaries: unknown[]): Map<unknown, Tensor> {
  const tensors = new Map<unknown, Tensor>();
  for (const each of dictionaries) {
    const entries = isMap(each) ? each : isPlainObject(each) ? Object.entries(each) : null;
    for (const [key, value] of entries ?? fail(`expected tensors by name, but got ${describe(each)}`)) {
      if (tensors.has(key)) fail(`${describe(key)} is given twice`);
      tensors.set(key, value instanceof Tensor ? value : fail(`${describe(key)} is ${describe(value)}, not a tensor`));
    }
  }
  return tensors;
}

/** The tensor for each slot that has one. With `tieWeights`, the slots of one member share what any of them is given. */
function replacementsFor(slots: Slot[], given: Map<unknown, Tensor>, tieWeights: boolean): Map<Slot, Tensor> {
  const replacements = new Map<Slot, Tensor>();
  for (const group of tieWeights ? groupByMember(slots).values() : slots.map((slot) => [slot])) {
    const [tensor, another] = new Set(group.map(({ key }) => given.get(key)).filter(Boolean));
    if (another) fail(`${group.map(({ key }) => `'${key}'`).join(' and ')} are tied, but were given different tensors`);
    if (tensor) for (const slot of group) replacements.set(slot, tensor);
  }
  return replacements;
}

/** A new handle of `tensor`, history and all, that the module takes for a member like the one it replaces. */
function standIn(tensor: Tensor, { member }: Slot): Tensor {
  const handle = tensor.to();
  if (member instanceof Buffer) Object.assign(handle, { persistent: member.persistent });
  return member instanceof Tensor ? Object.setPrototypeOf(handle, Object.getPrototypeOf(member)) : handle;
}

/**
 * Calls `module.forward` with other tensors in place of its parameters and buffers, so that the transforms can treat
 * those as arguments. `args` is one argument or an array of them, and `kwargs` is passed after them. With `strict`,
 * the keys must be exactly the module's.
 */
export function functionalCall<M extends Module>(
  module: M,
  parameterAndBufferDicts: Members | readonly Members[],
  args: unknown = [],
  settings: { kwargs?: object; tieWeights?: boolean; strict?: boolean } = {},
): ReturnType<M['forward']> {
  if (!((module as unknown) instanceof Module)) fail(`module is ${describe(module)}, but must be a module`);
  const { kwargs, tieWeights, strict } = options('functionalCall', OPTIONS, [settings]);
  const [slots, given] = [slotsOf(module), merged([parameterAndBufferDicts].flat())];
  const replacements = replacementsFor(slots, given, tieWeights);
  if (strict) {
    const missing = slots.filter((slot) => !replacements.has(slot)).map(({ key }) => key);
    const unexpected = [...given.keys()].filter((key) => !slots.some((slot) => slot.key === key));
    if (missing.length + unexpected.length > 0)
      fail(`keys that are missing: [${missing.join(', ')}]; keys that are unexpected: [${unexpected.join(', ')}]`);
  }

  const standIns = new Map<Tensor, Tensor>();
  let result: unknown;
  try {
    for (const [slot, tensor] of replacements) {
      if (!standIns.has(tensor)) standIns.set(tensor, standIn(tensor, slot));
      Reflect.set(slot.owner, slot.property, standIns.get(tensor));
    }
    const inputs = [...(Array.isArray(args) ? args : [args]), ...(kwargs ? [kwargs] : [])];
    result = requireSynchronous('functionalCall', module.forward(...(inputs as never[])));
    return result as ReturnType<M['forward']>;
  } finally {
    for (const { owner, property, member } of replacements.keys()) Reflect.set(owner, property, member);
    const returned = new Set(tensorsIn(result));
    for (const handle of standIns.values()) if (!returned.has(handle)) handle.dispose();
  }
}
