// A panel's worker. Each panel has its own, so none waits for another, and ending a worker frees all that it held.
import { type Remote, type RemoteObject, wrap } from 'comlink';
import type { Engines } from '../engine/worker.js';
import { Problem, type Update } from '../status.js';
import { type Job, untilAborted } from './activity.js';

type Api<Name extends keyof Engines> = RemoteObject<Engines[Name]>;

interface CallOptions<Name extends keyof Engines> {
  /** What to do if the job ends during the call. The default ends the worker, which stops even an endless loop. */
  onStop?: (api: Api<Name>) => void;
  onOutput?: (output: never) => void;
}

/** For a short call whose worker holds something worth keeping. Its result is dropped. */
export const LET_IT_FINISH = { onStop() {} };

interface Session {
  worker: Worker;
  engines: Remote<Engines>;
  ended: AbortController;
  content?: unknown[];
}

export class Engine<Name extends keyof Engines> {
  readonly #name: Name;
  #session: Session | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(name: Name) {
    this.#name = name;
  }

  /** Makes a call for `job`, once those before it are over. The worker is started on first use. */
  call<T>(job: Job, use: (api: Api<Name>) => Promise<T>, options: CallOptions<Name> = {}): Promise<T> {
    const result = this.#queue.then(() => this.#send(job, use, options));
    this.#queue = result.catch(() => {});
    return job.wait(result);
  }

  /** Whether the worker is alive, and has loaded `content`. */
  holds(...content: unknown[]): boolean {
    return content.every((part, index) => part !== undefined && part === this.#session?.content?.[index]);
  }

  /** Runs `load` in a new worker, which then holds `content`. */
  async load<T>(job: Job, content: unknown[], load: (api: Api<Name>) => Promise<T>): Promise<T> {
    this.close();
    return this.call(job, async (api) => {
      const session = this.#session as Session;
      const result = await load(api).catch((error) => {
        this.close(error);
        throw error;
      });
      session.content = content;
      return result;
    });
  }

  /** Ends the worker. A call that is under way rejects with `reason`. */
  close(reason?: Error): void {
    this.#session?.worker.terminate();
    this.#session?.ended.abort(reason);
    this.#session = undefined;
  }

  #open(): Session {
    const worker = new Worker(new URL('../engine/worker.ts', import.meta.url), { type: 'module' });
    worker.onerror = (event) => {
      event.preventDefault();
      const problem = event.message
        ? new Problem('The work was interrupted. Try again, or try another device.', event)
        : new Problem("Could not download this page's scripts. Check the connection, and try again.");
      if (worker === this.#session?.worker) this.close(problem);
    };
    return { worker, engines: wrap<Engines>(worker), ended: new AbortController() };
  }

  async #send<T>(job: Job, use: (api: Api<Name>) => Promise<T>, { onStop, onOutput }: CallOptions<Name>): Promise<T> {
    job.signal.throwIfAborted();
    this.#session ??= this.#open();
    const { worker, engines, ended } = this.#session;
    const api = engines[this.#name] as unknown as Api<Name>;
    // Updates share a channel with results, so none arrives after its call's result.
    worker.onmessage = ({ data }: MessageEvent<Update>) => {
      if ('status' in data) job.show(data.status);
      else if ('output' in data && !job.signal.aborted) onOutput?.(data.output as never);
    };
    const stop = () => (onStop ? onStop(api) : this.close());
    job.signal.addEventListener('abort', stop);
    try {
      return await untilAborted(use(api), ended.signal);
    } finally {
      job.signal.removeEventListener('abort', stop);
    }
  }
}
