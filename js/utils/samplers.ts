// Samplers choose the order of a dataset's examples. Each loop over one is an epoch.
import { describe } from '../errors.js';
import type { Generator } from '../generator.js';
import { isAmount, options, positive, toggle } from '../nn/options.js';
import { randint } from '../ops/creation.js';
import { tensor } from '../ops/data.js';
import { type Arguments, refuse } from '../ops/parameters.js';
import { multinomial } from '../ops/sampling.js';
import { checkDataset, type Dataset } from './datasets.js';
import {
  chunksOf,
  countChunks,
  generator,
  type Indices,
  isIterable,
  lengthOf,
  listOf,
  numbersFrom,
  shuffled,
} from './indices.js';

/** The base of the samplers. Any iterable of positions will do, and one with a `length` gives its loader one. */
export abstract class Sampler<Item = number> {
  abstract [Symbol.iterator](): Iterator<Item>;
}

/** Each position, in order. */
export class SequentialSampler extends Sampler {
  constructor(readonly dataSource: Dataset) {
    super();
    checkDataset('SequentialSampler', dataSource);
  }

  get length(): number {
    return this.dataSource.length;
  }

  [Symbol.iterator](): Iterator<number> {
    return Array(this.length).keys();
  }
}

const RANDOM = [toggle('replacement', false), positive('numSamples', null), generator] as const;

/** Positions in random order. Without `replacement`, none comes again until all have come. */
export class RandomSampler extends Sampler {
  /** @internal */
  static readonly parameters = RANDOM;
  readonly replacement: boolean;
  readonly generator: Generator | null;
  readonly #numSamples: number | null;

  constructor(
    readonly dataSource: Dataset,
    ...args: Arguments<typeof RANDOM>
  ) {
    super();
    checkDataset('RandomSampler', dataSource);
    ({
      replacement: this.replacement,
      numSamples: this.#numSamples,
      generator: this.generator,
    } = options('RandomSampler', RANDOM, args));
  }

  /** `numSamples`, which by default is the dataset's length. */
  get length(): number {
    return this.#numSamples ?? this.dataSource.length;
  }

  *[Symbol.iterator](): Iterator<number> {
    const [size, { generator }] = [this.dataSource.length, this];
    if (size === 0 && this.length > 0) refuse('RandomSampler', 'the dataset is empty');
    for (let left = this.length; left > 0; left -= size) {
      const drawn = this.replacement
        ? numbersFrom(() => randint(0, size, [size], { device: 'cpu', generator }))
        : shuffled(size, generator);
      yield* drawn.slice(0, left);
    }
  }
}

const SHUFFLING = [generator] as const;

/** The given positions, in random order. */
export class SubsetRandomSampler extends Sampler {
  /** @internal */
  static readonly parameters = SHUFFLING;
  readonly indices: readonly number[];
  readonly generator: Generator | null;

  constructor(indices: Indices, ...args: Arguments<typeof SHUFFLING>) {
    super();
    this.generator = options('SubsetRandomSampler', SHUFFLING, args).generator;
    this.indices = listOf('SubsetRandomSampler', indices);
  }

  get length(): number {
    return this.indices.length;
  }

  *[Symbol.iterator](): Iterator<number> {
    for (const place of shuffled(this.length, this.generator)) yield this.indices[place] as number;
  }
}

const WEIGHTED = [positive('numSamples'), toggle('replacement', true), generator] as const;

/** `numSamples` positions, each drawn with a probability in proportion to its weight. */
export class WeightedRandomSampler extends Sampler {
  /** @internal */
  static readonly parameters = WEIGHTED;
  readonly weights: readonly number[];
  readonly numSamples: number;
  readonly replacement: boolean;
  readonly generator: Generator | null;

  constructor(weights: Indices, ...args: Arguments<typeof WEIGHTED>) {
    super();
    const caller = 'WeightedRandomSampler';
    this.weights = listOf(caller, weights);
    ({
      numSamples: this.numSamples,
      replacement: this.replacement,
      generator: this.generator,
    } = options(caller, WEIGHTED, args));
    if (!this.weights.every(isAmount)) refuse(caller, 'each weight must be a finite number, 0 or more');
    const needed = this.replacement ? 1 : this.numSamples;
    if (this.weights.filter(Boolean).length < needed)
      refuse(caller, `at least ${needed} of the weights must be above 0`);
  }

  get length(): number {
    return this.numSamples;
  }

  [Symbol.iterator](): Iterator<number> {
    const weights = () => tensor(Float64Array.from(this.weights), { device: 'cpu' });
    return numbersFrom(() =>
      multinomial(weights(), this.numSamples, this.replacement, { generator: this.generator }),
    ).values();
  }
}

const BATCHING = [positive('batchSize'), toggle('dropLast', false)] as const;

/** Another sampler's positions, in arrays of `batchSize`. */
export class BatchSampler extends Sampler<number[]> {
  /** @internal */
  static readonly parameters = BATCHING;
  readonly batchSize: number;
  readonly dropLast: boolean;

  constructor(
    readonly sampler: Iterable<number>,
    ...args: Arguments<typeof BATCHING>
  ) {
    super();
    if (!isIterable(sampler)) refuse('BatchSampler', `sampler is ${describe(sampler)}, but must be iterable`);
    ({ batchSize: this.batchSize, dropLast: this.dropLast } = options('BatchSampler', BATCHING, args));
  }

  /** The number of batches, if the sampler has a length. */
  get length(): number | undefined {
    if (!('length' in this.sampler)) return undefined;
    return countChunks(lengthOf('BatchSampler', this.sampler), this.batchSize, this.dropLast);
  }

  [Symbol.iterator](): Iterator<number[]> {
    return chunksOf(this.sampler, this.batchSize, this.dropLast);
  }
}
