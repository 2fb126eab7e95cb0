import { describe } from './errors.js';
import { refuse } from './ops/parameters.js';
import { requireSynchronous, type Synchronous } from './runtime/lifetime.js';
import { NativeFunction, nativeFunction } from './runtime/message.js';

const exchangeGradMode = new NativeFunction<boolean>('set_grad_enabled', 'noGrad', ['mode']);

function withGradMode<T>(caller: string, enabled: boolean, body: unknown): T {
  if (typeof body !== 'function') refuse(caller, `expected a function, but got ${describe(body)}`);
  const previous = exchangeGradMode.call([enabled], caller);
  try {
    return requireSynchronous(caller, body());
  } finally {
    exchangeGradMode.call([previous]);
  }
}

/** Runs `body` without recording anything for `backward`. */
export const noGrad = <T, Then = unknown>(body: Synchronous<T, Then>): T => withGradMode('noGrad', false, body);

/** Runs `body` with gradient recording on, even inside `noGrad`. */
export const enableGrad = <T, Then = unknown>(body: Synchronous<T, Then>): T => withGradMode('enableGrad', true, body);

/** Turns gradient recording on or off until further notice. */
export function setGradEnabled(mode: boolean): void;
/** Runs `body` with gradient recording on or off. */
export function setGradEnabled<T, Then = unknown>(mode: boolean, body: Synchronous<T, Then>): T;
export function setGradEnabled(mode: boolean, body?: unknown): unknown {
  if (body !== undefined) return withGradMode('setGradEnabled', mode, body);
  return void exchangeGradMode.call([mode], 'setGradEnabled');
}

/** `noGrad`. Unlike in PyTorch, the tensors that `body` makes may later take part in a graph. */
export function inferenceMode<T, Then = unknown>(body: Synchronous<T, Then>): T;
/** `noGrad` if `mode` is true, and otherwise `enableGrad`. */
export function inferenceMode<T, Then = unknown>(mode: boolean, body: Synchronous<T, Then>): T;
export function inferenceMode(...args: unknown[]): unknown {
  const [mode, body] = typeof args[0] === 'boolean' ? args : [true, args[0]];
  return withGradMode('inferenceMode', !mode, body);
}

/** Whether ops are being recorded for `backward`. */
export const isGradEnabled: () => boolean = nativeFunction('is_grad_enabled', 'isGradEnabled');
