import type { Device } from '../types.js';

/**
 * Fires 'contextlost' when a GPU device is taken away, and with it every tensor on that device, and 'contextrestored'
 * when it works again. An event's `device` is 'webgl' or 'webgpu'.
 */
export const events: EventTarget = new EventTarget();

/** @internal */
export function announce(type: 'contextlost' | 'contextrestored', device: Device): void {
  events.dispatchEvent(Object.assign(new Event(type), { device }));
}
