// What a panel is doing, in the terms that the page and its workers share.

export type State = 'idle' | 'loading' | 'running' | 'failed';

export interface Status {
  state: State;
  message: string;
  /** How much of the work is done, if that is known. */
  fraction?: number;
  /** For a failure, what a programmer would want to know. */
  details?: string;
}

/** What a worker sends during a call. */
export type Update = { status: Status } | { output: unknown };

const messageOf = (error: unknown): string => String(Object(error).message ?? error);

/**
 * An error in a visitor's terms. Only an error's name and message leave a worker, so the message of its cause goes on
 * the lines after the first.
 */
export class Problem extends Error {
  override name = 'Problem';

  constructor(sentence: string, cause?: unknown) {
    super(cause === undefined ? sentence : `${sentence}\n${messageOf(cause)}`, { cause });
  }
}

/** How a panel shows an error. One that nobody foresaw is kept for the details. */
export function failure(error: unknown): Status {
  const [first, ...rest] = messageOf(error).split('\n');
  if (Object(error).name === 'Problem') return { state: 'failed', message: first, details: rest.join('\n') };
  return {
    state: 'failed',
    message: 'That did not work. Try again, or try another device.',
    details: messageOf(error),
  };
}
