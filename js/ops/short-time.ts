// The short-time Fourier transform and its inverse.
import { op } from './op.js';
import { flag, input, kind, number, tensor } from './parameters.js';

const framing = [
  input,
  number('nFft'),
  number('hopLength', null),
  number('winLength', null),
  tensor('window', null),
  flag('center', true),
] as const;

/**
 * The transforms of windowed frames of `nFft` samples, as [batch, frequencies, frames]. Frames start `hopLength` apart,
 * or a quarter of a frame. A real input needs `returnComplex`.
 */
export const stft = op('stft', [
  ...framing,
  kind<'constant' | 'reflect' | 'replicate' | 'circular'>()('padMode', 'reflect'),
  flag('normalized', false),
  flag('onesided', null),
  flag('returnComplex', null),
  flag('alignToWindow', null),
]);
/** The signal that `stft` came from, given the same arguments, cut or padded to `length` samples. */
export const istft = op('istft', [
  ...framing,
  flag('normalized', false),
  flag('onesided', null),
  number('length', null),
  flag('returnComplex', false),
]);
