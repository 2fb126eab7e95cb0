// Streams of random numbers. C++ has one; a `Generator` puts its own in that one's place while an op draws from it.
import { describe } from './errors.js';
import { customOp, type Op } from './ops/op.js';
import { byName, kind, type Parameters, refuse } from './ops/parameters.js';
import { isPlainObject, scope } from './runtime/lifetime.js';
import { NativeFunction, nativeFunction } from './runtime/message.js';
import type { Tensor } from './tensor.js';

/** The high and low words of the seed, and then those of the count of draws. */
type Stream = number[];

/** PyTorch's seed for a new generator. */
const FIRST_SEED = 67280421310721;

const exchangeStream = nativeFunction<[Stream], Stream>('exchange_random_stream', 'Generator');
const seedStream = new NativeFunction('manual_seed', 'manualSeed', ['seed']);
const getState = nativeFunction<[], Tensor>('get_rng_state', 'getState');
const setState = new NativeFunction('set_rng_state', 'setState', ['newState']);

/** A stream of random numbers, for the `generator` of a random op. It serves every device. */
export class Generator {
  /** @internal Null if this is the stream that C++ has. */
  stream: Stream | null = [Math.floor(FIRST_SEED / 2 ** 32), FIRST_SEED % 2 ** 32, 0, 0];

  /** Restarts the stream from `seed`. It then gives the numbers that follow `tw.manualSeed(seed)`. */
  manualSeed(seed: number | bigint): this {
    drawingFrom(this, () => seedStream.call([seed]));
    return this;
  }

  /** Restarts the stream from a seed that differs in every run, and gives that seed. */
  seed(): bigint {
    return this.manualSeed(Math.floor(Math.random() * 2 ** 53)).initialSeed();
  }

  /** The seed that the stream started from. */
  initialSeed(): bigint {
    return scope(() => this.getState().toTypedArray<BigInt64Array>()[0] as bigint);
  }

  /** The seed and the position, as a small tensor that can be saved. */
  getState(): Tensor {
    return drawingFrom(this, getState);
  }

  /** Goes back to a state from `getState`. */
  setState(newState: Tensor): this {
    drawingFrom(this, () => setState.call([newState]));
    return this;
  }
}

/** The generator of every random op that is given none. */
export const defaultGenerator: Generator = Object.assign(new Generator(), { stream: null });

/** Runs `body`, whose random ops draw from `generator`. */
export function drawingFrom<T>(generator: Generator | null, body: () => T): T {
  if (!generator?.stream) return body();
  const outer = exchangeStream(generator.stream);
  try {
    return body();
  } finally {
    generator.stream = exchangeStream(outer);
  }
}

export const GENERATOR = byName(kind<Generator>()('generator', null));

export function checkGenerator(caller: string, generator: unknown): Generator | null {
  if (generator === null || generator instanceof Generator) return generator;
  return refuse(caller, `generator is ${describe(generator)}, but must be a tw.Generator`);
}

/** Gives a random op the `generator` parameter. */
export function withGenerator<const P extends Parameters>(op: Op<P>) {
  const { name, parameters } = op;
  const plain = op as unknown as (...args: unknown[]) => Tensor;
  const full = customOp(name, [...parameters, GENERATOR], (values) =>
    drawingFrom(checkGenerator(name, values.pop()), () => plain(...values)),
  );
  // Most calls name no generator, and matching their arguments twice would add a quarter to the cost of a small op.
  const call = (...args: unknown[]) => {
    const last = args[args.length - 1];
    return (isPlainObject(last) && 'generator' in last ? (full as unknown as typeof plain) : plain)(...args);
  };
  const properties = { name: { value: name }, parameters: { value: full.parameters } };
  return Object.defineProperties(call, properties) as unknown as typeof full;
}
