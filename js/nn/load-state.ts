// A module's `loadStateDict`: it checks the whole state first, and then copies or adopts each tensor.
import { noGrad } from '../grad-mode.js';
import { emptyLike } from '../ops/creation.js';
import { detach } from '../ops/views.js';
import { QuantizedTensor, quantize } from '../quantized.js';
import { disposerOf, scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { type Device, isDifferentiable } from '../types.js';
import { adopt, isPlaceholder } from './placeholders.js';
import { hasSavedParts, mapParts, takeSavedParts } from './quantized-state.js';
import { groupByMember, type Member, replaceMember, type Slot, takesQuantized } from './slots.js';
import { Parameter } from './state.js';
import type { StateCheck, Weight } from './state-dict.js';

const disposeOfReplaced = disposerOf('loadStateDict, which replaced it', 'read it from its module again');

const isPresent = (check: StateCheck, { key }: Slot): boolean => check.has(key) || hasSavedParts(check, key);

const isComplex = (weight: Weight): boolean => !(weight instanceof QuantizedTensor) && weight.isComplex();

/** What the state has for a slot, unless that is missing or does not fit. */
function takeSource(check: StateCheck, { key, member }: Slot, assign: boolean): Weight | undefined {
  const isInParts = !check.has(key) && hasSavedParts(check, key);
  const source = check.fitting(key, isInParts ? takeSavedParts(check, key) : check.takeWeight(key), member.shape);
  if (!source) return undefined;
  if (!(member instanceof QuantizedTensor) && member.layout !== 'strided')
    return check.report(key, 'is sparse in the module, so it cannot be loaded');
  if (isComplex(member) !== isComplex(source))
    return check.report(key, `must be ${isComplex(member) ? 'complex' : 'real'}, as it is in the module`);
  if (source instanceof QuantizedTensor || isDifferentiable(source.dtype)) return source;
  return member instanceof QuantizedTensor || (assign && member.requiresGrad)
    ? check.report(key, `is ${source.dtype}, but must be floating`)
    : source;
}

const copyOn = (device: Device, source: Tensor): Tensor =>
  source.device === device ? source.clone() : source.to(device);

/** Makes `weight`, whose handles are new, the member in `slots`. */
function install(member: Member, slots: Slot[], weight: QuantizedTensor): void {
  if (member instanceof QuantizedTensor && member.bits === weight.bits && member.groupSize === weight.groupSize) {
    for (const part of ['codes', 'scales', 'offsets'] as const) adopt(member[part], weight[part]);
  } else {
    replaceMember(slots, weight, disposeOfReplaced);
  }
}

function quantizeLike({ device, bits, groupSize }: QuantizedTensor, source: Tensor): QuantizedTensor {
  // A GPU has no float64.
  return quantize(source.to(device, source.dtype === 'float64' ? 'float32' : source.dtype), bits, groupSize);
}

function loadTensor(member: Member, slots: Slot[], source: Tensor, assign: boolean): void {
  if (member instanceof QuantizedTensor) {
    if (assign) replaceMember(slots, new Parameter(source), disposeOfReplaced);
    else install(member, slots, quantizeLike(member, source));
  } else if (assign) {
    // The old gradient may have another dtype or device.
    member.grad = null;
    adopt(member, source);
  } else {
    if (isPlaceholder(member)) adopt(member, emptyLike(member));
    member.copy_(source);
  }
}

function loadMember(member: Member, slots: Slot[], source: Weight, assign: boolean): void {
  if (!(source instanceof QuantizedTensor)) loadTensor(member, slots, source, assign);
  else if (!slots.every(takesQuantized)) loadTensor(member, slots, source.dequantize(), assign);
  else install(member, slots, mapParts(source, assign ? detach : (part) => copyOn(member.device, part)));
}

export function loadState(slots: Slot[], check: StateCheck, strict: boolean, assign: boolean): void {
  // Files usually hold a tied weight under just one of its names.
  const supplied = new Set(slots.filter((slot) => isPresent(check, slot)).map(({ member }) => member));
  // Older files lack the counter of batches, and PyTorch does not require it either.
  const isOptional = ({ key, member }: Slot) => key.endsWith('num_batches_tracked') || (assign && supplied.has(member));

  const sources = new Map<Member, Weight>();
  for (const slot of slots.filter((each) => isPresent(check, each) || !isOptional(each))) {
    const source = takeSource(check, slot, assign);
    if (source) sources.set(slot.member, source);
  }
  check.finish(strict);
  for (const [member, tied] of groupByMember(slots)) {
    const source = sources.get(member);
    if (source) scope(() => noGrad(() => loadMember(member, tied, source, assign)));
  }
}
