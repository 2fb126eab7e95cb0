// What the distributions share for handling their tensors and shapes.
import { describe, TensorweftError } from '../errors.js';
import { arange, empty, full } from '../ops/creation.js';
import { getDefaultDtype, promoteTypes } from '../ops/dtypes.js';
import { kind, refuse } from '../ops/parameters.js';
import { areSame } from '../runtime/guards.js';
import { NativeFunction } from '../runtime/message.js';
import { Tensor } from '../tensor.js';
import { isComplexType, isFloating, type Operand } from '../types.js';

export type Shape = readonly number[];

/** Declares a parameter that is a real tensor or a number. */
export const parameter = kind<Operand>();

const evaluate = new NativeFunction<Tensor>('closed_form', 'distributions');
const check = new NativeFunction('require_all', 'distributions');

/** One of the formulas of cpp/probability/closed_forms.cpp. */
export const closedForm = (name: string, ...operands: Operand[]): Tensor => evaluate.call([name, operands], name);

/** Throws unless every element is true: at once on the CPU, and by the next read on a GPU. */
export function requireAll(caller: string, holds: Tensor, problem: string): void {
  // A late error is thrown by another function, so its message must name this one.
  check.call([holds, holds.device === 'cpu' ? problem : `${caller}: ${problem}`], caller);
}

export function requireTensor(caller: string, name: string, value: unknown): asserts value is Tensor {
  if (!(value instanceof Tensor)) refuse(caller, `${name} is ${describe(value)}, but must be a tensor`);
}

export function refuseShape(caller: string, problem: string): never {
  throw new TensorweftError('SHAPE_MISMATCH', `${caller}: ${problem}`);
}

export function unsupported(caller: string, problem: string): never {
  throw new TensorweftError('UNSUPPORTED', `${caller}: ${problem}`);
}

/** Another handle on the same tensor, with a lifetime of its own. */
export const anotherHandle = (tensor: Tensor): Tensor => tensor.to({ dtype: tensor.dtype });

/** A size, or a list of them. */
export function shapeFrom(caller: string, name: string, sizes: unknown): number[] {
  const shape = [sizes].flat();
  if (shape.every((size) => Number.isSafeInteger(size) && (size as number) >= 0)) return shape as number[];
  return refuse(caller, `${name} is ${describe(sizes)}, but must be a list of sizes`);
}

export function broadcast(caller: string, ...shapes: Shape[]): number[] {
  const rank = Math.max(...shapes.map((shape) => shape.length));
  return Array.from({ length: rank }, (_, dim) => {
    const [size = 1, another] = new Set(shapes.map((shape) => shape.at(dim - rank) ?? 1).filter((each) => each !== 1));
    if (another === undefined) return size;
    return refuseShape(caller, `the shapes ${shapes.map((shape) => describe(shape)).join(' and ')} do not broadcast`);
  });
}

export const countOf = (shape: Shape): number => shape.reduce((count, size) => count * size, 1);
export const withoutLast = (shape: Shape, count: number): number[] => shape.slice(0, shape.length - count);
export const lastDims = (count: number): number[] => Array.from({ length: count }, (_, i) => i - count);
export const sumLast = (tensor: Tensor, count: number): Tensor => (count === 0 ? tensor : tensor.sum(lastDims(count)));

/** A view of this shape, or where it has that already, another handle on the tensor. */
export const expanded = (tensor: Tensor, shape: Shape): Tensor =>
  areSame(tensor.shape, shape) ? anotherHandle(tensor) : tensor.expand(shape);

/** The options that make a tensor of the same dtype on the same device. */
export const like = ({ dtype, device }: Tensor) => ({ dtype, device });

/** Waiting times at a rate of 1. */
export const exponentials = (shape: Shape, model: Tensor): Tensor => empty(shape, like(model)).exponential_();

/** Parameters as floating tensors of one dtype on one device. Numbers and 0-d tensors follow the other tensors. */
export function alike<Name extends string>(caller: string, given: Record<Name, Operand>): Record<Name, Tensor> {
  const entries = Object.entries<Operand>(given);
  const tensors = entries.flatMap(([name, value]) => {
    if (typeof value === 'number') return [];
    if (value instanceof Tensor && !isComplexType(value.dtype)) return [value];
    return refuse(caller, `${name} is ${describe(value)}, but must be a real tensor or a number`);
  });
  const floating = tensors.filter(({ dtype }) => isFloating(dtype));
  const deciding = floating.some(({ ndim }) => ndim > 0) ? floating.filter(({ ndim }) => ndim > 0) : floating;
  const [first = getDefaultDtype(), ...others] = new Set(deciding.map(({ dtype }) => dtype));
  const dtype = others.reduce((wider, each) => promoteTypes(wider, each), first);
  const [device = tensors[0]?.device, another] = new Set(
    tensors.filter((each) => each.ndim > 0 || each.device !== 'cpu').map((each) => each.device),
  );
  if (another)
    throw new TensorweftError('DEVICE_MISMATCH', `${caller}: its tensors are on '${device}' and '${another}'`);
  const convert = (value: Operand) =>
    value instanceof Tensor ? value.to({ dtype, device }) : full([], value, { dtype, device });
  return Object.fromEntries(entries.map(([name, value]) => [name, convert(value)])) as Record<Name, Tensor>;
}

/** The same, broadcast to one shape, which comes with them as `batchShape`. */
export function broadcastAll<Name extends string>(caller: string, given: Record<Name, Operand>) {
  const entries = Object.entries<Tensor>(alike(caller, given));
  const batchShape = broadcast(caller, ...entries.map(([, tensor]) => tensor.shape));
  const tensors = Object.fromEntries(entries.map(([name, tensor]) => [name, expanded(tensor, batchShape)]));
  return { ...(tensors as Record<Name, Tensor>), batchShape };
}

/** The one of these alternatives that was given, with its name. */
export function onlyOne<Name extends string, T>(caller: string, given: Record<Name, T | null>): [Name, T] {
  const [chosen, another] = Object.entries(given).filter(([, value]) => value !== null);
  if (!chosen || another) refuse(caller, `give exactly one of ${Object.keys(given).join(', ')}`);
  return chosen as [Name, T];
}

/** The batch shape and the event shape of a parameter that holds vectors. */
export function vectorShapes(caller: string, name: string, vectors: unknown): [batch: number[], event: number[]] {
  requireTensor(caller, name, vectors);
  const { shape } = vectors;
  if (!shape.at(-1))
    refuseShape(caller, `${name} has shape ${describe(shape)}, but must hold vectors that are not empty`);
  return [shape.slice(0, -1), shape.slice(-1)];
}

/** One-hot vectors with the length, dtype and device of those in `model`. */
export const oneHotLike = (indices: Tensor, model: Tensor): Tensor =>
  indices
    .unsqueeze(-1)
    .eq(arange(model.size(-1), { device: model.device }))
    .to(model.dtype);

/** A list of values, with batch dimensions after the first. Unless `expand` is true, those have size 1. */
export function alongSupport(values: Tensor, batchShape: Shape, expand: boolean): Tensor {
  const withBatch = (sizes: Shape) => values.shape.toSpliced(1, 0, ...sizes);
  const column = values.view(withBatch(batchShape.map(() => 1)));
  return expand ? column.expand(withBatch(batchShape)) : column;
}
