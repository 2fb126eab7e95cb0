// The garbage collector cannot see wasm or GPU memory, so this watches it on behalf of tensors that no scope owns.
import { nextTask } from './event-loop.js';
import { native } from './native.js';
import { warn } from './warnings.js';

const MEGABYTE = 2 ** 20;
/** Growth worth telling the collector about. */
const BALLAST_STEP = 32 * MEGABYTE;
const MAX_BALLAST = 512 * MEGABYTE;
/** How much may be left unscoped, before the event loop turns, without a warning of a leak. */
const SUSPICIOUS_BYTES = 512 * MEGABYTE;
const SUSPICIOUS_TENSORS = 500_000;
/** Watching for the end of a task costs a message, so it starts only at this fraction of those limits. */
const WATCH_FROM = 1 / 16;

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

const shareOfLimit = (tensors: number, bytes: number) =>
  Math.max(bytes / SUSPICIOUS_BYTES, tensors / SUSPICIOUS_TENSORS);

function warnOfLeak(culprit: string, tensors: number, bytes: number, until: string): void {
  hasWarned = true;
  warn(
    `${culprit} has left ${tensors} tensors (${Math.round(bytes / MEGABYTE)} MB) that nothing can free until ${until}. ` +
      'If it is a loop, wrap the body in tw.scope(() => { ... }).',
  );
}

/** Called as unscoped tensors pile up within one run of synchronous code, where the collector is no help. */
export function notePile(tensors: number): void {
  if (hasWarned) return;
  bytesAtStartOfRun ??= liveBytes();
  const bytes = liveBytes() - bytesAtStartOfRun;
  if (shareOfLimit(tensors, bytes) >= 1) warnOfLeak('Synchronous code', tensors, bytes, 'it ends');
}

/** What the runs of one task have left unscoped. Finalizers do not run between microtasks either. */
const newTask = () => ({ tensors: 0, bytes: 0, largestRunBytes: 0, isWatched: false });
let task = newTask();
let afterLastRun = { tensors: 0, bytes: 0 };

function noteGrowthInTask(tensors: number, bytes: number): void {
  task.tensors = Math.max(0, task.tensors + tensors);
  task.bytes = Math.max(0, task.bytes + bytes);
  task.largestRunBytes = Math.max(task.largestRunBytes, bytes);
  if (!task.isWatched && shareOfLimit(task.tensors, task.bytes) >= WATCH_FROM) {
    task.isWatched = true;
    nextTask().then(() => {
      task = newTask();
    });
  }
  // One large run is more likely to be a model being built than a loop.
  if (shareOfLimit(task.tensors, task.bytes - task.largestRunBytes) >= 1)
    warnOfLeak('Code that awaits only settled promises', task.tensors, task.bytes, 'the event loop turns');
}

/** Called after each run of synchronous code, with the number of tensors that only the collector will free. */
export function noteEndOfRun(tensors: number, leftUnscoped: boolean): void {
  const [before, bytes] = [afterLastRun, liveBytes()];
  afterLastRun = { tensors, bytes };
  bytesAtStartOfRun = undefined;
  nudgeCollector(bytes);
  // Growth in a run that left nothing unscoped was kept on purpose.
  const counted = (growth: number) => (leftUnscoped ? growth : Math.min(growth, 0));
  if (!hasWarned) noteGrowthInTask(counted(tensors - before.tensors), counted(bytes - before.bytes));
}

/** Mirrors growth in an untouched buffer, which the collector counts but which takes no RAM. */
function nudgeCollector(bytes: number): void {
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
