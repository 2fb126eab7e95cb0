// The garbage collector cannot see wasm or GPU memory, so this watches it on behalf of tensors that no scope owns.
import { native } from './native.js';
import { warn } from './warnings.js';

const MEGABYTE = 2 ** 20;
/** Growth worth telling the collector about. */
const BALLAST_STEP = 32 * MEGABYTE;
const MAX_BALLAST = 512 * MEGABYTE;
/** What one run of synchronous code may leave unscoped before it looks like a leak. */
const SUSPICIOUS_BYTES = 512 * MEGABYTE;
const SUSPICIOUS_TENSORS = 500_000;

const liveBytes = (): number => native('scope').module.liveBytes();

/** Holds each buffer until a full collection, the only kind that finalizes tensors. */
const ballast = new FinalizationRegistry<ArrayBuffer>(() => {
  outstanding--;
});
let outstanding = 0;
let reportedBytes = 0;
let bytesAtStartOfRun: number | undefined;
let hasWarned = false;

/** Whether finalizers may be waiting for the event loop to turn. */
export const isCollectionDue = (): boolean => outstanding > 0;

/** Called as unscoped tensors pile up within one run of synchronous code, where the collector is no help. */
export function notePile(tensors: number): void {
  if (hasWarned) return;
  bytesAtStartOfRun ??= liveBytes();
  const bytes = liveBytes() - bytesAtStartOfRun;
  if (bytes < SUSPICIOUS_BYTES && tensors < SUSPICIOUS_TENSORS) return;
  hasWarned = true;
  warn(
    `Synchronous code has left ${tensors} tensors (${Math.round(bytes / MEGABYTE)} MB) that nothing can free ` +
      'until it ends. If it is a loop, wrap the body in tw.scope(() => { ... }).',
  );
}

/** After such a run. Mirrors growth in an untouched buffer, which the collector counts but which takes no RAM. */
export function nudgeCollector(): void {
  bytesAtStartOfRun = undefined;
  const bytes = liveBytes();
  const growth = bytes - reportedBytes;
  if (growth > 0 && growth < BALLAST_STEP) return;
  reportedBytes = bytes;
  if (growth <= 0) return;
  try {
    ballast.register({}, new ArrayBuffer(Math.min(growth, MAX_BALLAST)));
    outstanding++;
  } catch {
    // An engine refuses a buffer only after collecting, which was the aim.
  }
}
