// The dtype and device of a tensor whose maker names none. `setDefaultDtype` and `setDefaultDevice` change them.
import type { Device, DType } from '../types.js';
import { guard } from './guards.js';

export const defaults: { dtype: DType; device: Device } = { dtype: 'float32', device: 'cpu' };

const readers = { dtype: () => defaults.dtype, device: () => defaults.device };

/** The floating dtype that factories give, unless they are told another. */
export const getDefaultDtype = (): DType => guard(defaults, 'dtype', readers.dtype);

/** The device on which factories make tensors, unless they are told another. */
export const getDefaultDevice = (): Device => guard(defaults, 'device', readers.device);

/** Makes a `dtype` or `device` parameter fall back to whatever the default is at the time of each call. */
export const followingDefault = <P extends { name: 'dtype' | 'device' }>(parameter: P): P =>
  Object.defineProperty(parameter, 'fallback', {
    get: parameter.name === 'dtype' ? getDefaultDtype : getDefaultDevice,
  });
