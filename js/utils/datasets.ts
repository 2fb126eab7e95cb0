import { describe, TensorweftError } from '../errors.js';
import { isAmount, isCount, options } from '../nn/options.js';
import { tensor } from '../ops/data.js';
import { type Arguments, refuse } from '../ops/parameters.js';
import { GUARDED } from '../runtime/guards.js';
import { scope } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import { checkIndex, generator, type Indices, listOf, shuffled } from './indices.js';

/** Examples by position. Any object with these members will do, so an array is a dataset too. */
export abstract class Dataset<Example = unknown> {
  /** The number of examples. */
  abstract readonly length: number;

  /** One example, or a promise of it. */
  abstract at(index: number): Example;
}

/** Examples in a stream. A subclass defines `[Symbol.iterator]` or `[Symbol.asyncIterator]`; any iterable will do. */
export abstract class IterableDataset {}

export const isDataset = (value: unknown): value is Dataset =>
  typeof Object(value).at === 'function' && isCount(Object(value).length) && typeof value === 'object';

export function checkDataset(caller: string, value: unknown): void {
  if (!isDataset(value)) refuse(caller, `${describe(value)} is not a dataset, which has a length and an at(index)`);
}

/** Tensors whose first dimension counts the same examples. It does not own them. */
export class TensorDataset<Tensors extends Tensor[] = Tensor[]> extends Dataset {
  readonly tensors: Tensors;
  /** The number of examples. */
  readonly length: number;

  constructor(...tensors: Tensors) {
    super();
    if (tensors.length === 0 || !tensors.every((each) => each instanceof Tensor)) {
      refuse('TensorDataset', `expected tensors, but got ${describe(tensors)}`);
    }
    const [length, ...others] = tensors.map(({ shape }) => shape[0]);
    if (length === undefined || others.some((other) => other !== length)) {
      const shapes = tensors.map(({ shape }) => `[${shape.join(', ')}]`).join(', ');
      throw new TensorweftError('SHAPE_MISMATCH', `TensorDataset: the shapes ${shapes} must start with the same size`);
    }
    [this.tensors, this.length] = [tensors, length];
  }

  /** A view of one example in each tensor. */
  at(index: number): { [Index in keyof Tensors]: Tensor } {
    return this.tensors.map((all) => all.at(index)) as { [Index in keyof Tensors]: Tensor };
  }

  /** @internal */
  get [GUARDED](): true {
    return true;
  }
}

/** Some of a dataset's examples. */
export class Subset<Example = unknown> extends Dataset<Example> {
  readonly dataset: Dataset<Example>;
  readonly indices: readonly number[];

  constructor(dataset: Dataset<Example>, indices: Indices) {
    super();
    checkDataset('Subset', dataset);
    [this.dataset, this.indices] = [dataset, listOf('Subset', indices)];
    for (const index of this.indices) checkIndex('Subset', index, dataset.length);
  }

  /** The number of examples. */
  get length(): number {
    return this.indices.length;
  }

  /** The example at `indices[index]` in the dataset. */
  at(index: number): Example {
    checkIndex('Subset', index < 0 ? index + this.length : index, this.length);
    return this.dataset.at(this.indices.at(index) as number);
  }
}

/** A whole batch, with one gather for each tensor, if the examples are just the rows of a `TensorDataset`. */
export function gatherRows(dataset: Dataset, indices: number[]): Tensor[] | null {
  if (dataset instanceof Subset && dataset.at === Subset.prototype.at)
    return gatherRows(
      dataset.dataset,
      indices.map((index) => dataset.indices[index] as number),
    );
  if (!(dataset instanceof TensorDataset && dataset.at === TensorDataset.prototype.at)) return null;
  return scope(() => {
    const picks = tensor(Int32Array.from(indices), { device: dataset.tensors[0].device });
    return dataset.tensors.map((all: Tensor) => all.indexSelect(0, picks.to(all.device)));
  });
}

const SPLITTING = [generator] as const;

/** Shuffles a dataset into subsets. `lengths` are counts that add up to its length, or fractions that add up to 1. */
export function randomSplit<Example, const Lengths extends readonly number[]>(
  dataset: Dataset<Example>,
  lengths: Lengths,
  ...args: Arguments<typeof SPLITTING>
): { -readonly [Index in keyof Lengths]: Subset<Example> } {
  checkDataset('randomSplit', dataset);
  const sumOf = (values: readonly number[]) => values.reduce((total, value) => total + value, 0);
  if (!Array.isArray(lengths) || !lengths.every(isAmount))
    refuse('randomSplit', `lengths is ${describe(lengths)}, but must be an array of numbers, 0 or more`);
  let counts: readonly number[] = lengths;
  if (Math.abs(sumOf(lengths) - 1) < 1e-9) {
    const floors = lengths.map((fraction) => Math.floor(fraction * dataset.length));
    counts = floors.map((count, index) => count + Number(index < dataset.length - sumOf(floors)));
  }
  if (!counts.every(isCount) || sumOf(counts) !== dataset.length)
    refuse(
      'randomSplit',
      `lengths is ${describe(lengths)}, but must add up to the dataset's ${dataset.length}, or to 1`,
    );
  const order = shuffled(dataset.length, options('randomSplit', SPLITTING, args).generator);
  return counts.map((count) => new Subset(dataset, order.splice(0, count))) as never;
}
