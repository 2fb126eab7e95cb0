// Discrete Fourier transforms, as in torch.fft.
import { factory, op } from './ops/op.js';
import { device, floatDtype, input, ints, kind, number } from './ops/parameters.js';

const norm = kind<'backward' | 'ortho' | 'forward'>()('norm', null);
const oneDimension = [input, number('n', null), number('dim', -1), norm] as const;
const twoDimensions = [input, ints('s', null), ints('dim', [-2, -1]), norm] as const;
const anyDimensions = [input, ints('s', null), ints('dim', null), norm] as const;
const frequencies = [number('n'), number('d', 1), floatDtype, device] as const;

/** The discrete Fourier transform along `dim`, which is first cut or padded with zeros to `n` points. */
export const fft = op('fft', oneDimension);
/** The inverse of `fft`. */
export const ifft = op('ifft', oneDimension);
/** `fft` over two dimensions, whose lengths are `s`. */
export const fft2 = op('fft2', twoDimensions, 'fftn');
/** The inverse of `fft2`. */
export const ifft2 = op('ifft2', twoDimensions, 'ifftn');
/** `fft` over `dim`, or else over the last `s.length` dimensions, or else over all. */
export const fftn = op('fftn', anyDimensions);
/** The inverse of `fftn`. */
export const ifftn = op('ifftn', anyDimensions);

/** The first ⌊n / 2⌋ + 1 frequencies of a real signal. The others are their conjugates. */
export const rfft = op('rfft', oneDimension);
/** The inverse of `rfft`: a real signal of `n` points. Without `n`, its length is even. */
export const irfft = op('irfft', oneDimension);
/** `fft2` of a real signal, with only the first half of the last transformed dimension. */
export const rfft2 = op('rfft2', twoDimensions, 'rfftn');
/** The inverse of `rfft2`. */
export const irfft2 = op('irfft2', twoDimensions, 'irfftn');
/** `fftn` of a real signal, with only the first half of the last transformed dimension. */
export const rfftn = op('rfftn', anyDimensions);
/** The inverse of `rfftn`. */
export const irfftn = op('irfftn', anyDimensions);

/** The real spectrum of a Hermitian signal of `n` points, given its first half. */
export const hfft = op('hfft', oneDimension);
/** The inverse of `hfft`. */
export const ihfft = op('ihfft', oneDimension);
/** `hfft` over two dimensions. Only the last is halved. */
export const hfft2 = op('hfft2', twoDimensions, 'hfftn');
/** The inverse of `hfft2`. */
export const ihfft2 = op('ihfft2', twoDimensions, 'ihfftn');
/** `hfft` over any dimensions. Only the last is halved. */
export const hfftn = op('hfftn', anyDimensions);
/** The inverse of `hfftn`. */
export const ihfftn = op('ihfftn', anyDimensions);

/** The frequency of each result of `fft`, for `n` samples that are `d` apart. */
export const fftfreq = factory('fftfreq', frequencies);
/** The frequency of each result of `rfft`, for `n` samples that are `d` apart. */
export const rfftfreq = factory('rfftfreq', frequencies);
/** Rolls frequency 0 to the middle of `dim`, or of every dimension. */
export const fftshift = op('fftshift', [input, ints('dim', null)]);
/** The inverse of `fftshift`. */
export const ifftshift = op('ifftshift', [input, ints('dim', null)]);
