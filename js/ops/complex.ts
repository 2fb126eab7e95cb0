// The ops on complex numbers that are also methods. They take real tensors too.
import { op } from './op.js';
import { input, tensor } from './parameters.js';

/** The angle from the positive real axis, from -π to π. */
export const angle = op('angle', [input]);
/** The complex conjugate, as a copy. A real tensor is its own. */
export const conj = op('conj', [input]);
/** The conjugate, with the last two dimensions swapped. */
export const adjoint = op('adjoint', [input]);
/** The dot product of two vectors, with the first conjugated. */
export const vdot = op('vdot', [input, tensor('other')]);
