// The model of a panel's state. A panel has at most one job, and a job that has ended can no longer change the page.
import { failure, type Status } from '../status.js';

/** Settles as `promise` does, or rejects as soon as `signal` is aborted. */
export function untilAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** One run of a task. */
export interface Job {
  /** Aborted when the job ends for any reason, so it is where to release what the job holds. */
  signal: AbortSignal;
  show(status: Status): void;
  /** Everything that a task awaits goes through this, so that a task whose job has ended goes no further. */
  wait<T>(promise: Promise<T>): Promise<T>;
}

/** Some work. Its result is the message to show when it is done. */
export type Task = (job: Job) => Promise<string>;

export class Activity {
  readonly #render: (status: Status) => void;
  #current: AbortController | undefined;

  constructor(render: (status: Status) => void) {
    this.#render = render;
  }

  get isBusy(): boolean {
    return this.#current?.signal.aborted === false;
  }

  /** Runs `task` in place of the current job. */
  async start(task: Task): Promise<void> {
    this.#current?.abort();
    this.#current = new AbortController();
    const { signal } = this.#current;
    const job: Job = {
      signal,
      show: (status) => signal.aborted || this.#render(status),
      wait: (promise) => untilAborted(promise, signal),
    };
    job.show({ state: 'running', message: 'Starting…' });
    const outcome = await task(job).then((message): Status => ({ state: 'idle', message }), failure);
    if (!signal.aborted) this.end(outcome);
  }

  /** Ends the current job, if there is one, and shows `status`. */
  end(status: Status): void {
    this.#current?.abort();
    this.#render(status);
  }
}
