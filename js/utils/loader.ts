import { describe } from '../errors.js';
import type { Generator as RandomGenerator } from '../generator.js';
import { aFunction, isCount, options, positive, ruled, toggle } from '../nn/options.js';
import { PREFIXED, StateCheck, type StateDict, type StateLike, saved, toStateDict } from '../nn/state-dict.js';
import { tensor } from '../ops/data.js';
import { type Arguments, byName, kind, refuse } from '../ops/parameters.js';
import { GUARDED } from '../runtime/guards.js';
import { disposerOf, endLoan, type Handle, lend, track } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import { type Collated, defaultCollate } from './collate.js';
import { type Dataset, gatherRows, isDataset, type TensorDataset } from './datasets.js';
import {
  Assembly,
  asynchronously,
  awaited,
  type Collate,
  type Loaded,
  type Pending,
  refuseToWait,
  synchronously,
} from './fetching.js';
import {
  checkIndex,
  chunksOf,
  countChunks,
  generator,
  isIterable,
  lengthOf,
  listOf,
  numbersFrom,
  shuffled,
} from './indices.js';

/** What a loader reads: examples by position, or a stream of them. */
export type DataSource = Dataset | Iterable<unknown> | AsyncIterable<unknown>;

/** One example of a dataset, once it has been awaited. */
export type ExampleOf<Source> = Source extends { at(index: number): infer Example }
  ? NonNullable<Awaited<Example>>
  : Source extends Iterable<infer Example> | AsyncIterable<infer Example>
    ? Awaited<Example>
    : never;

export interface DataLoaderOptions<Example = never, Batch = unknown> {
  /** 1 by default. */
  batchSize?: number;
  /** Whether each epoch has a new random order. */
  shuffle?: boolean;
  /** Whether to leave out a last batch that is smaller than the others. */
  dropLast?: boolean;
  /** The positions of each epoch's examples, in place of `shuffle`. */
  sampler?: Iterable<number> | null;
  /** The positions of each batch's examples, in place of all the options above. */
  batchSampler?: Iterable<Iterable<number>> | null;
  /** Makes a batch, or a promise of one, in place of `defaultCollate`. */
  collateFn?: ((examples: Example[]) => Batch | PromiseLike<Batch>) | null;
  /** The random numbers for `shuffle`. */
  generator?: RandomGenerator | null;
}

const iterable = <Item>() => ruled(kind<Iterable<Item>>(), 'iterable', isIterable);
const LOADING = [
  positive('batchSize', 1),
  toggle('shuffle', false),
  byName(toggle('dropLast', false)),
  iterable<number>()('sampler', null),
  iterable<Iterable<number>>()('batchSampler', null),
  aFunction<Collate>()('collateFn', null),
  generator,
] as const;

const disposeOfBatch = disposerOf('its DataLoader, when the loop asked for the next batch', 'give it to tw.keep()');

/** One pass over the dataset. The order is not a tensor, so that a loader has nothing to dispose of. */
interface Epoch {
  /** Null for a stream, and for a sampler with no length, which may never end. */
  order: number[] | null;
  /** How a batch sampler cuts up the order. */
  batchSizes: number[] | null;
  /** How many examples have been handed out. */
  position: number;
  hasEnded?: boolean;
}

/** The items after the first `count`, where `sizeOf` says how many each counts for. */
function* skipping<T>(items: Iterable<T>, count: number, sizeOf = (_item: T) => 1): Generator<T, void> {
  let left = count;
  for (const item of items) {
    if (left > 0) left -= sizeOf(item);
    else yield item;
  }
}

function* cutUp(order: number[], sizes: number[]): Generator<number[], void> {
  let end = 0;
  for (const size of sizes) {
    end += size;
    yield order.slice(end - size, end);
  }
}

function* listsOf(batches: Iterable<Iterable<number>>): Generator<number[], void> {
  for (const batch of batches) yield listOf('DataLoader', batch);
}

const hasLength = (sampler: object): boolean => isCount(Object(sampler).length);

class Loader<Batch, Source> {
  readonly dataset: Source;
  readonly batchSize: number;
  readonly shuffle: boolean;
  readonly dropLast: boolean;
  readonly #sampler: Iterable<number> | null;
  readonly #batchSampler: Iterable<Iterable<number>> | null;
  readonly #collateFn: Collate | null;
  readonly #generator: RandomGenerator | null;
  #running: Epoch | null = null;
  #resumed: Epoch | null = null;
  /** The epochs of the loops that are under way, the outermost first. */
  readonly #loops = new Set<Epoch>();

  constructor(dataset: Source, ...args: unknown[]) {
    const { batchSize, shuffle, dropLast, sampler, batchSampler, collateFn, generator } = options(
      'DataLoader',
      LOADING,
      args,
    );
    if (!isDataset(dataset)) {
      const isStream = typeof dataset === 'object' && (isIterable(dataset) || Symbol.asyncIterator in Object(dataset));
      if (!isStream || dataset instanceof Tensor)
        refuse(
          'DataLoader',
          `${describe(dataset)} is not a dataset: a TensorDataset, an array, any other object with a length and an at(index), or an iterable`,
        );
      if (shuffle || sampler || batchSampler)
        refuse(
          'DataLoader',
          'a stream has an order of its own; to shuffle or sample, give it a length and an at(index)',
        );
    }
    if (sampler && shuffle) refuse('DataLoader', 'give shuffle or a sampler, not both');
    if (batchSampler && (batchSize !== 1 || shuffle || dropLast || sampler))
      refuse('DataLoader', 'a batchSampler takes the place of batchSize, shuffle, dropLast and sampler');
    [this.dataset, this.batchSize, this.shuffle, this.dropLast] = [dataset, batchSize, shuffle, dropLast];
    [this.#sampler, this.#batchSampler, this.#collateFn, this.#generator] = [
      sampler,
      batchSampler,
      collateFn,
      generator,
    ];
  }

  /** @internal */
  get [GUARDED](): true {
    return true;
  }

  /** The number of batches. It throws if the sampler or the stream has no length. */
  get length(): number {
    if (this.#batchSampler) return lengthOf('DataLoader', this.#batchSampler);
    return countChunks(lengthOf('DataLoader', this.#sampler ?? Object(this.dataset)), this.batchSize, this.dropLast);
  }

  [Symbol.iterator](): IterableIterator<Batch> {
    let epoch: Epoch;
    const batches = synchronously(
      this.#batches(false, (started) => {
        epoch = started;
      }),
    );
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
    return batches as IterableIterator<Batch>;
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<Batch> {
    return asynchronously(this.#batches(true, (epoch) => this.#loops.add(epoch))) as AsyncIterableIterator<Batch>;
  }

  /** Yields each batch, and a `Pending` for whatever must be awaited. */
  *#batches(canWait: boolean, onStart: (epoch: Epoch) => void): Generator<unknown, void, unknown> {
    const epoch = this.#resumed ?? this.#newEpoch();
    [this.#running, this.#resumed] = [epoch, null];
    onStart(epoch);
    const { dataset } = this;
    let lent: Handle[] = [];
    function* handOut(loaded: Loaded) {
      lent = loaded.lent;
      yield loaded.batch;
      for (const each of lent) endLoan(each, disposeOfBatch);
    }
    try {
      if (isDataset(dataset)) {
        for (const indices of this.#indexBatches(epoch)) {
          const loaded = yield* this.#fetch(dataset, indices);
          epoch.position += indices.length;
          yield* handOut(loaded);
        }
      } else {
        yield* this.#stream(epoch, canWait, handOut);
      }
      if (this.#running === epoch) this.#running = null;
    } finally {
      // A loop that stops early may still use its batch, and its position stays for `stateDict`.
      for (const each of lent) endLoan(each, track);
      epoch.hasEnded = true;
      this.#loops.delete(epoch);
      this.#running = [...this.#loops].at(-1) ?? this.#running;
    }
  }

  #newEpoch(): Epoch {
    const { dataset } = this;
    const epoch: Epoch = { order: null, batchSizes: null, position: 0 };
    if (this.#batchSampler) {
      const batches = hasLength(this.#batchSampler) ? [...listsOf(this.#batchSampler)] : null;
      if (batches) [epoch.order, epoch.batchSizes] = [batches.flat(), batches.map(({ length }) => length)];
    } else if (this.#sampler) {
      if (hasLength(this.#sampler)) epoch.order = [...this.#sampler];
    } else if (isDataset(dataset)) {
      epoch.order = this.shuffle ? shuffled(dataset.length, this.#generator) : [...Array(dataset.length).keys()];
    }
    return epoch;
  }

  #indexBatches({ order, batchSizes, position }: Epoch): Iterable<number[]> {
    if (!this.#batchSampler)
      return chunksOf(order?.slice(position) ?? skipping(this.#sampler ?? [], position), this.batchSize, this.dropLast);
    const batches = order && batchSizes ? cutUp(order, batchSizes) : listsOf(this.#batchSampler);
    return skipping(batches, position, ({ length }) => length);
  }

  *#fetch(dataset: Dataset, indices: number[]): Generator<Pending, Loaded, unknown> {
    const { length } = dataset;
    for (const index of indices) checkIndex('DataLoader', index, length);
    const rows = this.#collateFn ? null : gatherRows(dataset, indices);
    if (rows) {
      rows.forEach(lend);
      return { batch: rows, lent: [...rows] };
    }
    const assembly = new Assembly();
    try {
      yield* assembly.fetch(indices, (index) => dataset.at(index));
      return yield* assembly.collate(this.#collateFn ?? defaultCollate);
    } finally {
      assembly.close();
    }
  }

  /** The stream runs in no scope of the loader's, since a generator may use a tensor across many batches. */
  *#stream(
    epoch: Epoch,
    canWait: boolean,
    handOut: (loaded: Loaded) => Iterable<unknown>,
  ): Generator<unknown, void, unknown> {
    const source = Object(this.dataset);
    const open = (canWait && source[Symbol.asyncIterator]) || source[Symbol.iterator] || refuseToWait();
    const stream: Iterator<unknown> | AsyncIterator<unknown> = open.call(source);
    let [toSkip, hasEnded] = [epoch.position, false];
    try {
      while (!hasEnded) {
        const assembly = new Assembly();
        const { examples } = assembly;
        const wanted = toSkip > 0 ? Math.min(toSkip, this.batchSize) : this.batchSize;
        let loaded: Loaded | null = null;
        try {
          while (examples.length < wanted && !hasEnded) {
            const { done, value } = yield* awaited(stream.next());
            if (done) hasEnded = true;
            else examples.push(yield* awaited(value));
          }
          if (toSkip > 0) toSkip -= wanted;
          else if (examples.length >= (this.dropLast ? wanted : 1))
            loaded = yield* assembly.collate(this.#collateFn ?? defaultCollate);
        } finally {
          assembly.close();
        }
        if (!loaded) continue;
        epoch.position += examples.length;
        yield* handOut(loaded);
      }
    } finally {
      if (!hasEnded) yield* awaited(stream.return?.());
    }
  }

  /** The order of the epoch under way and the position in it; nothing between epochs. */
  stateDict(...args: Arguments<typeof PREFIXED>): StateDict {
    const { prefix } = options('stateDict', PREFIXED, args);
    const epoch = this.#resumed ?? this.#running;
    if (!epoch) return toStateDict([]);
    const lists = Object.entries({ order: epoch.order, batch_sizes: epoch.batchSizes }).flatMap(([key, list]) =>
      list ? [[key, tensor(list, { dtype: 'int64', device: 'cpu' })] as const] : [],
    );
    return toStateDict([...lists, ['position', saved(epoch.position)]], prefix);
  }

  /** Makes the next loop finish the epoch that `stateDict` was called in. */
  loadStateDict(state: StateLike, ...args: Arguments<typeof PREFIXED>): void {
    const check = new StateCheck(state, options('loadStateDict', PREFIXED, args).prefix);
    const midway = check.has('order') || check.has('position');
    const { dataset } = this;
    const sampler = this.#batchSampler ?? this.#sampler;
    const hasOrder = midway && (sampler ? hasLength(sampler) : isDataset(dataset));
    const read = (key: string, shape: number[] | null) => {
      const found = check.take(key, shape);
      return found ? numbersFrom(() => found) : null;
    };
    const order = hasOrder ? read('order', sampler ? null : [Object(dataset).length]) : null;
    const batchSizes = hasOrder && this.#batchSampler ? read('batch_sizes', null) : null;
    const position = midway ? check.read<number>('position', 0) : 0;
    if (!isCount(position) || position > (order?.length ?? position)) check.report('position', `cannot be ${position}`);
    if (order && batchSizes && batchSizes.reduce((total, size) => total + size, 0) !== order.length)
      check.report('batch_sizes', "does not add up to the order's length");
    check.finish();
    this.#resumed = midway ? { order, batchSizes, position } : null;
    this.#running = null;
    this.#loops.clear();
  }
}
Object.defineProperty(Loader, 'name', { value: 'DataLoader' });

/** Goes through a dataset in batches, once for each loop over it. A batch that is not kept lasts until the next one. */
// biome-ignore lint/suspicious/noExplicitAny: the bare type must fit a loader of any dataset.
export interface DataLoader<Batch = Tensor[], Source = any> extends Loader<Batch, Source> {}

// A class's constructor could not infer the batches' type from the dataset's when there is no `collateFn`.
export const DataLoader = Loader as unknown as new <Batch = never, Source extends DataSource = TensorDataset>(
  dataset: Source,
  ...args:
    | [options?: DataLoaderOptions<ExampleOf<Source>, Batch>]
    | [batchSize: number | undefined, options?: DataLoaderOptions<ExampleOf<Source>, Batch>]
    | [
        batchSize: number | undefined,
        shuffle: boolean | undefined,
        options?: DataLoaderOptions<ExampleOf<Source>, Batch>,
      ]
) => DataLoader<[Batch] extends [never] ? Collated<ExampleOf<Source>> : Batch, Source>;
