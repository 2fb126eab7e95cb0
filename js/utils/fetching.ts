// Makes batches from examples. The code is written once for `for` and `for await`, as generators that yield a `Pending`
// where an async function would await.
import { refuse } from '../ops/parameters.js';
import { disposerOf, type Handle, isThenable, lend, ResumableScope, watchNewTensors } from '../runtime/lifetime.js';

export class Pending {
  constructor(readonly promise: PromiseLike<unknown>) {}
}

/** A batch, and those of its tensors that the loader disposes of later. */
export interface Loaded {
  batch: unknown;
  lent: Handle[];
}

export type Collate = (examples: unknown[]) => unknown;

const disposeOfExample = disposerOf('the DataLoader that put it in a batch', 'give it to tw.keep() in the dataset');

export function* awaited<T>(value: T): Generator<Pending, Awaited<T>, unknown> {
  return (isThenable(value) ? yield new Pending(value) : value) as Awaited<T>;
}

/** The tensors of one batch in the making. The new ones in its examples are the loader's, unless the dataset keeps them. */
export class Assembly {
  examples: unknown[] = [];
  private readonly newTensorsIn = watchNewTensors();
  private readonly scope = new ResumableScope(disposeOfExample);

  /** Asks for all the examples before it waits for any. */
  *fetch(indices: number[], exampleAt: (index: number) => unknown): Generator<Pending, void, unknown> {
    this.examples = this.scope.enter(() => indices.map(exampleAt));
    if (!this.examples.some(isThenable)) return;
    const outcomes = yield* awaited(Promise.allSettled(this.examples));
    this.examples = outcomes.map((each) => (each.status === 'fulfilled' ? each.value : null));
    for (const each of outcomes) if (each.status === 'rejected') throw each.reason;
  }

  *collate(collate: Collate): Generator<Pending, Loaded, unknown> {
    const batch = yield* awaited(this.scope.enter(() => collate([...this.examples])));
    const lent = this.newTensorsIn(batch);
    lent.forEach(lend);
    return { batch, lent };
  }

  /** Disposes of all but the batch. */
  close(): void {
    this.newTensorsIn(this.examples).forEach(disposeOfExample);
    this.scope.close(null);
  }
}

export const refuseToWait = (): never =>
  refuse('DataLoader', 'the dataset or its collateFn is asynchronous, so loop over the loader with `for await`');

export function* synchronously(run: Generator<unknown, void, unknown>): Generator<unknown, void> {
  for (const value of run) yield value instanceof Pending ? refuseToWait() : value;
}

export async function* asynchronously(run: Generator<unknown, void, unknown>): AsyncGenerator<unknown, void> {
  const resume = ({ promise }: Pending) =>
    promise.then(
      (value) => run.next(value),
      (error) => run.throw(error),
    );
  try {
    for (let step = run.next(); !step.done; ) {
      if (step.value instanceof Pending) {
        step = await resume(step.value);
      } else {
        yield step.value;
        step = run.next();
      }
    }
  } finally {
    // A stream that is left early may need time to close.
    for (let step = run.return(); !step.done; ) step = await resume(step.value as Pending);
  }
}
