import { describe } from '../errors.js';
import { type Arguments, kind, refuse } from '../ops/parameters.js';
import { type Bits, QuantizedTensor, quantize as quantizeMatrix } from '../quantized.js';
import { disposerOf, scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { isFloating } from '../types.js';
import { Module, slotsOf } from './module.js';
import { aFunction, options, positive, ruled } from './options.js';
import { expandedScalar, isPlaceholder, makePlaceholder } from './placeholders.js';
import { groupByMember, replaceMember, takesQuantized } from './slots.js';
import { Parameter } from './state.js';

const OPTIONS = [
  ruled(kind<Bits>(), '2, 4 or 8', (value) => value === 2 || value === 4 || value === 8)('bits', 4),
  positive('groupSize', 32),
  aFunction<(module: Module, name: string) => boolean>()('filter', null),
] as const;

const disposeOfFloatWeight = disposerOf('nn.quantize, which replaced it', 'read it from its module again');

const splitsIntoGroups = ({ layout, dtype, shape }: Tensor, groupSize: number): boolean =>
  layout === 'strided' &&
  isFloating(dtype) &&
  shape.length === 2 &&
  !shape.includes(0) &&
  (shape[1] as number) % groupSize === 0;

/** The quantised form of a weight that has no values yet. It takes no memory either. */
function quantizedPlaceholder(weight: Tensor, bits: Bits, groupSize: number): QuantizedTensor {
  const [rows, columns] = weight.shape as [number, number];
  const perGroup = () => expandedScalar([rows, columns / groupSize], 'float32', weight.device);
  const codes = expandedScalar([rows, (columns * bits) / 32], 'uint32', weight.device);
  const placeholder = new QuantizedTensor({ codes, scales: perGroup(), offsets: perGroup(), bits });
  for (const part of placeholder.handles) makePlaceholder(part);
  return placeholder;
}

/**
 * Replaces the weights of a model's `Linear`, `Embedding` and `MultiheadAttention` layers with quantised ones, and
 * returns the model. It leaves alone the layers that `filter` rejects, and those whose rows do not split into
 * groups.
 */
export function quantize<Model extends Module>(model: Model, ...args: Arguments<typeof OPTIONS>): Model {
  const caller = 'nn.quantize';
  if (!((model as unknown) instanceof Module))
    refuse(caller, `model is ${describe(model)}, but must be a module; for a tensor, use tw.quantize`);
  const { bits, groupSize, filter } = options(caller, OPTIONS, args);
  if (groupSize % (32 / bits) !== 0)
    refuse(caller, `groupSize must be a multiple of ${32 / bits} for ${bits} bits, but is ${groupSize}`);

  // Chosen first, so that a filter that throws changes nothing.
  const chosen = [...groupByMember(slotsOf(model))].flatMap(([weight, slots]) =>
    weight instanceof Parameter &&
    slots.every(takesQuantized) &&
    splitsIntoGroups(weight, groupSize) &&
    slots.every(({ owner, ownerName }) => !filter || filter(owner, ownerName))
      ? [{ weight, slots }]
      : [],
  );
  for (const { weight, slots } of chosen) {
    const convert = isPlaceholder(weight) ? quantizedPlaceholder : quantizeMatrix;
    scope(() => replaceMember(slots, convert(weight, bits, groupSize), disposeOfFloatWeight));
  }
  return model;
}
