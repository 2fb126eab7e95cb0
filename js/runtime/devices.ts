import type { Device } from '../types.js';
import { nativeFunction } from './message.js';
import { native } from './native.js';
import { hasWebGl } from './webgl.js';
import { hasWebGpu } from './webgpu.js';

/** A list of devices, which always has a first and a last. */
export interface DeviceList extends Array<Device> {
  at(index: 0 | -1): Device;
  at(index: number): Device | undefined;
}

/** The devices that work here. The first call tests WebGL, if there is any. 'webgpu' is listed once `init` asks for it. */
export function devices(): DeviceList {
  native('devices');
  const found: Device[] = ['cpu'];
  if (hasWebGl()) found.push('webgl');
  if (hasWebGpu()) found.push('webgpu');
  return found as DeviceList;
}

/** @internal The part of `Capabilities`, in cpp/core/backend.h, that JavaScript needs. */
export interface Capabilities {
  hasHostMemory: boolean;
  hasFloat64: boolean;
  integerBits: number;
}

const nativeCapabilities = nativeFunction<[Device], number[]>('capabilities', 'device');
const known: Partial<Record<Device, Capabilities>> = {};

/** @internal Throws if the device is not available. */
export function capabilities(device: Device): Capabilities {
  if (known[device]) return known[device];
  const [hostMemory, float64, integerBits = 0] = nativeCapabilities(device);
  known[device] = { hasHostMemory: hostMemory === 1, hasFloat64: float64 === 1, integerBits };
  return known[device];
}
