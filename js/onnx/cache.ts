// A decoder's cache of keys and values, which can grow in place.
import { cat, type Tensor } from '../index.js';
import { isEagerForced } from '../runtime/eager.js';
import { isTracing } from '../runtime/guards.js';
import { NativeFunction } from '../runtime/message.js';
import type { Call } from './call.js';

/** The room after a cache's last position. All handles of that cache share one, and the first append takes it. */
interface Room {
  axis: number;
  isTaken: boolean;
}

const rooms = new WeakMap<Tensor, Room>();

const append = new NativeFunction<Tensor>('append_to_cache', 'cat');

/**
 * `cat([past, fresh], axis)`. If the model may share its outputs, the result has room to grow, and appending to it for
 * the first time copies only `fresh`. A second append to one `past` copies both, so no earlier result ever changes.
 */
export function appendToCache(call: Call, past: Tensor, fresh: Tensor, axis: number): Tensor {
  // A replay could not tell whether the room is free, and `vmap` cannot batch the append.
  if (!call.target.sharesOutputs || isTracing() || isEagerForced()) return cat([past, fresh], axis);
  const room = rooms.get(past);
  const mayExtend = room?.axis === axis && !room.isTaken;
  if (mayExtend) room.isTaken = true;
  const present = append.call([past, fresh, axis, mayExtend]);
  rooms.set(present, { axis, isTaken: false });
  return present;
}

/** Lets `handle`, which is a new handle of `source`, grow as that can. */
export function shareRoom(source: Tensor, handle: Tensor): void {
  const room = rooms.get(source);
  if (room) rooms.set(handle, room);
}

export const isCache = (tensor: Tensor): boolean => rooms.has(tensor);
