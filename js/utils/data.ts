import { describe, TensorweftError } from '../errors.js';
import { isCount, options, positive, toggle } from '../nn/options.js';
import { PREFIXED, StateCheck, type StateDict, type StateLike, saved, toStateDict } from '../nn/state-dict.js';
import { arange, randperm } from '../ops/creation.js';
import { tensor } from '../ops/data.js';
import { type Arguments, byName, refuse } from '../ops/parameters.js';
import { keep, scope, track } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';

/** Tensors whose first dimension counts the same examples. It does not own them. */
export class TensorDataset<Tensors extends Tensor[] = Tensor[]> {
  readonly tensors: Tensors;
  /** The number of examples. */
  readonly length: number;

  constructor(...tensors: Tensors) {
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
}

const LOADING = [positive('batchSize', 1), toggle('shuffle', false), byName(toggle('dropLast', false))] as const;

/** Where an epoch has got to. The order is plain numbers, so that a loader has nothing to dispose of. */
interface Epoch {
  order: BigInt64Array;
  position: number;
}

/** Goes through a dataset in batches, once for each loop over it. A batch is disposed of when the loop asks for the next. */
export class DataLoader<Tensors extends Tensor[] = Tensor[]> {
  readonly dataset: TensorDataset<Tensors>;
  readonly batchSize: number;
  readonly shuffle: boolean;
  readonly dropLast: boolean;
  #running: Epoch | null = null;
  #resumed: Epoch | null = null;

  constructor(dataset: TensorDataset<Tensors>, ...args: Arguments<typeof LOADING>) {
    if (!((dataset as unknown) instanceof TensorDataset))
      refuse('DataLoader', `${describe(dataset)} is not a TensorDataset`);
    this.dataset = dataset;
    ({
      batchSize: this.batchSize,
      shuffle: this.shuffle,
      dropLast: this.dropLast,
    } = options('DataLoader', LOADING, args));
  }

  /** The number of batches. */
  get length(): number {
    return (this.dropLast ? Math.floor : Math.ceil)(this.dataset.length / this.batchSize);
  }

  *[Symbol.iterator](): IterableIterator<{ [Index in keyof Tensors]: Tensor }> {
    const { tensors, length } = this.dataset;
    const order = () => scope(() => (this.shuffle ? randperm(length) : arange(length)).toTypedArray() as BigInt64Array);
    const epoch = this.#resumed ?? { order: order(), position: 0 };
    [this.#running, this.#resumed] = [epoch, null];
    while (length - epoch.position >= (this.dropLast ? this.batchSize : 1)) {
      const picks = epoch.order.subarray(epoch.position, epoch.position + this.batchSize);
      epoch.position += picks.length;
      const batch = keep(scope(() => tensors.map((all) => all.indexSelect(0, tensor(picks, { device: all.device })))));
      try {
        yield batch as { [Index in keyof Tensors]: Tensor };
      } finally {
        // A loop that stops here may still use its batch.
        for (const each of batch) if (each.handle >= 0) track(each);
      }
      for (const each of batch) each.dispose();
    }
    this.#running = null;
  }

  /** The order of the epoch under way and the position in it; nothing between epochs. */
  stateDict(...args: Arguments<typeof PREFIXED>): StateDict {
    const { prefix } = options('stateDict', PREFIXED, args);
    const epoch = this.#resumed ?? this.#running;
    return toStateDict(
      Object.entries(epoch ? { order: tensor(epoch.order), position: saved(epoch.position) } : {}),
      prefix,
    );
  }

  /** Makes the next loop finish the epoch that `stateDict` was called in. */
  loadStateDict(state: StateLike, ...args: Arguments<typeof PREFIXED>): void {
    const check = new StateCheck(state, options('loadStateDict', PREFIXED, args).prefix);
    const midway = check.has('order') || check.has('position');
    const order = midway ? check.take('order', [this.dataset.length]) : undefined;
    const position = midway ? check.read<number>('position', 0) : 0;
    if (!isCount(position) || position > this.dataset.length) check.report('position', `cannot be ${position}`);
    check.finish();
    this.#resumed = order ? { order: scope(() => order.long().toTypedArray() as BigInt64Array), position } : null;
    this.#running = null;
  }
}
