import { describe } from './errors.js';
import { bind, flag, refuse } from './ops/parameters.js';
import { requireSynchronous, type Synchronous } from './runtime/lifetime.js';
import { NativeFunction } from './runtime/message.js';
import { native } from './runtime/native.js';

const OPTIONS = [flag('checkNan', true)] as const;
/** Enough to get past the frames of WebAssembly and of the library. */
const STACK_FRAMES = 40;

const exchangeMode = new NativeFunction<boolean[]>('set_anomaly_mode', 'detectAnomaly', ['mode', 'checkNan']);

/** The JavaScript that called the op which is being recorded. */
function describeOrigin(): string {
  const engine = Error as { stackTraceLimit?: number };
  const limit = engine.stackTraceLimit;
  engine.stackTraceLimit = STACK_FRAMES;
  const frames = (new Error().stack ?? '').split('\n');
  engine.stackTraceLimit = limit;
  const entry = frames.map((frame) => frame.includes('wasm-function')).lastIndexOf(true);
  return `. The op was called from:\n${frames.slice(entry + 1).join('\n')}`;
}

function setMode(mode: unknown[]): boolean[] {
  native('detectAnomaly').module.setNextCallback(describeOrigin as never);
  return exchangeMode.call(mode);
}

/**
 * Runs `body`, in which a backward pass fails at the first gradient that holds a NaN, unless `checkNan` is false. The
 * error of a backward pass also says where the op at fault was called, if that was inside `body`. It is slow.
 */
export function detectAnomaly<T, Then = unknown>(body: Synchronous<T, Then>, options: { checkNan?: boolean } = {}): T {
  if (typeof body !== 'function') refuse('detectAnomaly', `expected a function, but got ${describe(body)}`);
  const previous = setMode([true, bind('detectAnomaly', OPTIONS, [options]).checkNan]);
  try {
    return requireSynchronous('detectAnomaly', (body as () => T)());
  } finally {
    setMode(previous);
  }
}
