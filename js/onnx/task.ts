// Tasks: work that is written once, as a generator, and then runs either synchronously or without blocking.
import { enableGrad, isGradEnabled, noGrad, scope, type Tensor, type TypedArray, tensor } from '../index.js';
import { nextTask } from '../runtime/event-loop.js';
import { ResumableScope } from '../runtime/lifetime.js';
import { nativeFunction } from '../runtime/message.js';

/** A task yields a promise to wait for it, and gets its value back. It yields only under `finishAsync`. */
export type Task<T = void> = Generator<Promise<unknown>, T, unknown>;

/** How long a task may hold the event loop: about one frame. */
const SLICE_MS = 16;

const beginReadReplay = nativeFunction<[Tensor[]], void>('begin_read_replay', 'runAsync');
const endReadReplay = nativeFunction<[], Tensor | null>('end_read_replay', 'runAsync');

/** When the asynchronous task that is running now, if any, was resumed. */
let resumedAt: number | undefined;

/** Runs a task to its end, blocking wherever it reads from a GPU. It does not pause, even inside another task. */
export function finish<T>(task: Task<T>): T {
  const outer = resumedAt;
  resumedAt = undefined;
  try {
    return task.next().value as T;
  } finally {
    resumedAt = outer;
  }
}

function unlessAborted(wait: Promise<unknown>, signal: AbortSignal | null): Promise<unknown> {
  if (!signal) return wait;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    wait.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Runs a task to its end in the present grad mode. After each wait, `check` may throw to stop it, as `signal` does. */
export async function finishAsync<T>(task: Task<T>, check: () => void, signal: AbortSignal | null = null): Promise<T> {
  const inGradMode = isGradEnabled() ? enableGrad : noGrad;
  const resume = (value: unknown) => {
    resumedAt = performance.now();
    try {
      return inGradMode(() => task.next(value));
    } finally {
      resumedAt = undefined;
    }
  };
  try {
    let next = resume(undefined);
    while (!next.done) {
      const value = await unlessAborted(next.value, signal);
      signal?.throwIfAborted();
      check();
      next = resume(value);
    }
    return next.value;
  } finally {
    task.return(undefined as T);
  }
}

/** Whether the running task should `yield pause()`, so that the page can draw and a signal can fire. */
export const isPauseDue = (): boolean => resumedAt !== undefined && performance.now() - resumedAt > SLICE_MS;

export const pause = (): Promise<unknown> => nextTask();

/** `tw.scope` for a task. It also disposes of the task's tensors if that is stopped while it waits. */
export function* scoped<T>(task: Task<T>): Task<T> {
  const own = new ResumableScope();
  const resume = (value?: unknown) => own.enter(() => task.next(value));
  let result: T | undefined;
  try {
    let next = resume();
    while (!next.done) next = resume(yield next.value);
    result = next.value;
    return result;
  } finally {
    task.return(undefined as T);
    own.close(result);
  }
}

/** The result of `body` given these answers to its first reads, or else the tensor that it would read next. */
function attempt<T>(body: () => T, answers: Tensor[]): { result: T } | { wanted: Tensor } {
  beginReadReplay(answers);
  let result: T;
  try {
    result = body();
  } catch (error) {
    const wanted = endReadReplay();
    if (wanted) return { wanted };
    throw error;
  }
  endReadReplay();
  return { result };
}

function* retryAfterReads<T>(body: () => T): Task<T> {
  for (const answers: Tensor[] = []; ; ) {
    const outcome = scope(() => attempt(body, answers));
    if ('result' in outcome) return outcome.result;
    // A typed array, unlike a tensor, needs no disposing if the task is stopped meanwhile.
    const { wanted } = outcome;
    answers.push(tensor((yield wanted.read()) as TypedArray, wanted.dtype, 'cpu', wanted.shape));
  }
}

/**
 * Runs `body`, which may read tensors' values but must have no side effects. An asynchronous task does not block in
 * such a read: it abandons `body`, waits for the data, and runs `body` again.
 */
export function* reading<T>(body: () => T): Task<T> {
  return resumedAt === undefined ? body() : yield* scoped(retryAfterReads(body));
}
