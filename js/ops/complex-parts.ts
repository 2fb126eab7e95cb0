// From real tensors to complex ones, and back.
import { op } from './op.js';
import { input, tensor } from './parameters.js';

/** real + i × imag, broadcast. The parts are both `float32` or both `float64`. */
export const complex = op('complex', [tensor('real'), tensor('imag')]);
/** The complex numbers with these moduli and angles. */
export const polar = op('polar', [tensor('abs'), tensor('angle')]);
/** A view of the real parts. A real tensor is its own. */
export const real = op('real', [input]);
/** A view of a complex tensor's imaginary parts. */
export const imag = op('imag', [input]);
/** A view of a complex tensor with a new last dimension, of size 2, for the real and imaginary parts. */
export const viewAsReal = op('viewAsReal', [input]);
/** The inverse of `viewAsReal`. Each pair must lie together, at an even position in storage. */
export const viewAsComplex = op('viewAsComplex', [input]);
