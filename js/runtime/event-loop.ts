// Awaiting a settled promise runs only microtasks. Frames, timers and finalizers need a real turn of the event loop.

/** About one frame. */
const FRAME_MS = 16;

/** Resolves in a later task. Nested timers are held to 4 ms, so a wait that is still short uses messages. */
export function nextTask(waitedMs = 0): Promise<unknown> {
  return new Promise((resolve) => {
    if (waitedMs > 20 || typeof MessageChannel === 'undefined') return void setTimeout(resolve, 1);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

/** When this task was first seen to be running, until it ends. */
let taskSeenAt: number | undefined;

function taskAgeMs(): number {
  if (taskSeenAt === undefined) {
    taskSeenAt = performance.now();
    nextTask().then(() => {
      taskSeenAt = undefined;
    });
  }
  return performance.now() - taskSeenAt;
}

/** Lets the event loop turn, if the calls of this function have held it for a frame. */
export async function yieldOncePerFrame(): Promise<void> {
  if (taskAgeMs() < FRAME_MS) return;
  await nextTask();
  // The caller's next piece of work counts towards the next frame.
  taskAgeMs();
}
