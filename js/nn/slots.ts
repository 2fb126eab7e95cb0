// The places where modules hold their state. A tied member is in several, and must be replaced in all of them at once.
import { QuantizedTensor } from '../quantized.js';
import { keep } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { Module } from './module.js';
import type { Buffer, Parameter } from './state.js';

/** A method that says whether a module works with a quantised `weight`, or quantised weights of projections. */
export const TAKES_QUANTIZED_WEIGHT = Symbol('takesQuantizedWeight');

export type Member = Parameter | Buffer | QuantizedTensor;

/** One property of one module. */
export interface Slot {
  /** The member's state key. */
  key: string;
  owner: Module;
  /** The owner's dotted name. */
  ownerName: string;
  property: string;
  member: Member;
}

/** The tensors that a member is made of. */
export const tensorsOf = (member: Member): Tensor[] => (member instanceof QuantizedTensor ? member.handles : [member]);

/** Each member once, with all its slots. */
export function groupByMember(slots: Slot[]): Map<Member, Slot[]> {
  const groups = new Map<Member, Slot[]>();
  for (const slot of slots) if (!groups.get(slot.member)?.push(slot)) groups.set(slot.member, [slot]);
  return groups;
}

export const takesQuantized = ({ owner, property, member }: Slot): boolean =>
  member instanceof QuantizedTensor || (/^(\w+_proj_)?weight$/.test(property) && owner[TAKES_QUANTIZED_WEIGHT]());

/** Puts `replacement` in all the slots of one member, and passes that member's tensors to `dispose`. */
export function replaceMember(slots: Slot[], replacement: Member, dispose: (tensor: Tensor) => void): void {
  keep(replacement);
  for (const { owner, property } of slots) Reflect.set(owner, property, replacement);
  for (const { member } of slots) tensorsOf(member).forEach(dispose);
}
