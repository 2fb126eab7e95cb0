import { nativeFunction } from './message.js';

/** Whether a function under `vmap` is running. */
export const isBatching = nativeFunction<[], boolean>('is_batching', 'vmap');

/** Whether `vmap` or `detectAnomaly` must see each op, so that a compiled function may not replay its program. */
export const isEagerForced = nativeFunction<[], boolean>('is_eager_forced', 'compile');
