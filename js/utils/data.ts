import { describe, TensorweftError } from '../errors.js';
import { isCount, options, positive, toggle } from '../nn/options.js';
import { PREFIXED, StateCheck, type StateDict, type StateLike, saved, toStateDict } from '../nn/state-dict.js';
import { arange, randperm } from '../ops/creation.js';
import { tensor } from '../ops/data.js';
import { type Arguments, byName, refuse } from '../ops/parameters.js';
import { GUARDED } from '../runtime/guards.js';
import { disposerOf, endLoan, lend, scope, track } from '../runtime/lifetime.js';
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

  /** @internal */
  get [GUARDED](): true {
    return true;
  }
}

const LOADING = [positive('batchSize', 1), toggle('shuffle', false), byName(toggle('dropLast', false))] as const;

const disposeOfBatch = disposerOf('its DataLoader, when the loop asked for the next batch', 'give it to tw.keep()');

/** One pass over the dataset. The order is not a tensor, so that a loader has nothing to dispose of. */
interface Epoch {
  order: BigInt64Array;
  position: number;
  hasEnded?: boolean;
}

/** Goes through a dataset in batches, once for each loop over it. A batch that is not kept lasts until the next one. */
export class DataLoader<Tensors extends Tensor[] = Tensor[]> {
  /** @internal */
  static readonly parameters = LOADING;
  readonly dataset: TensorDataset<Tensors>;
  readonly batchSize: number;
  readonly shuffle: boolean;
  readonly dropLast: boolean;
  #running: Epoch | null = null;
  #resumed: Epoch | null = null;
  /** The epochs of the loops that are under way, the outermost first. */
  readonly #loops = new Set<Epoch>();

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

  /** @internal */
  get [GUARDED](): true {
    return true;
  }

  /** The number of batches. */
  get length(): number {
    return (this.dropLast ? Math.floor : Math.ceil)(this.dataset.length / this.batchSize);
  }

  [Symbol.iterator](): IterableIterator<{ [Index in keyof Tensors]: Tensor }> {
    let epoch: Epoch;
    const batches = this.#batches((started) => {
      epoch = started;
    });
    const next = batches.next.bind(batches);
    const loops = this.#loops;
    // A loop reads `done`. A peek at `next().value` does not, and must not count as enclosing all later loops.
    batches.next = () => {
      const { value, done } = next();
      return {
        value,
        get done() {
          if (!done && !epoch.hasEnded) loops.add(epoch);
          return done;
        },
      } as ReturnType<typeof next>;
    };
    return batches as IterableIterator<{ [Index in keyof Tensors]: Tensor }>;
  }

  *#batches(onStart: (epoch: Epoch) => void): Generator<Tensor[], void> {
    const { tensors, length } = this.dataset;
    const order = () => scope(() => (this.shuffle ? randperm(length) : arange(length)).toTypedArray() as BigInt64Array);
    const epoch = this.#resumed ?? { order: order(), position: 0 };
    [this.#running, this.#resumed] = [epoch, null];
    onStart(epoch);
    let batch: Tensor[] = [];
    try {
      while (length - epoch.position >= (this.dropLast ? this.batchSize : 1)) {
        const picks = epoch.order.subarray(epoch.position, epoch.position + this.batchSize);
        epoch.position += picks.length;
        batch = scope(() => tensors.map((all) => all.indexSelect(0, tensor(picks, { device: all.device }))));
        batch.forEach(lend);
        yield batch;
        for (const each of batch) endLoan(each, disposeOfBatch);
      }
      if (this.#running === epoch) this.#running = null;
    } finally {
      // A loop that stops early may still use its batch, and its position stays for `stateDict`.
      for (const each of batch) endLoan(each, track);
      epoch.hasEnded = true;
      this.#loops.delete(epoch);
      this.#running = [...this.#loops].at(-1) ?? this.#running;
    }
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
    this.#loops.clear();
  }
}
