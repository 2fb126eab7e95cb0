// Fourier transforms, and the tables that go with them.
import { arange, fft, minimum, stack, type Tensor, viewAsComplex, viewAsReal, where } from '../../index.js';
import type { Call } from '../call.js';
import { fail } from '../errors.js';
import { wrapAxis } from '../lists.js';
import { generator, type Operator, type Operators, withHostInputs } from '../operator.js';
import { toComputeType } from './common.js';

/** Constant tables are computed on the CPU, in `float64`. */
const float64Range = (count: number): Tensor => arange(0, count, 1, 'float64', 'cpu');

/** Transforms `axis`, to `length`. The last dimension holds a real part, or a real and an imaginary one. */
function fourier(x: Tensor, axis: number, length: number, inverse: boolean, onesided: boolean): Tensor {
  if (x.size(-1) !== 1 && x.size(-1) !== 2) fail('SHAPE_MISMATCH', 'the last dimension must have size 1 or 2');
  if (length < 1) fail('INVALID_ARGUMENT', `the length is ${length}, but must be positive`);
  const parts = toComputeType(x);
  const isReal = x.size(-1) === 1;
  const signal = isReal ? parts.squeeze(-1) : viewAsComplex(parts.contiguous());
  if (inverse && onesided) return fft.irfft(signal, length, axis).unsqueeze(-1).to(x.dtype);
  const transform = inverse ? fft.ifft : onesided && isReal ? fft.rfft : fft.fft;
  const spectrum = viewAsReal(transform(signal, length, axis));
  return (onesided ? spectrum.narrow(axis, 0, Math.floor(length / 2) + 1) : spectrum).to(x.dtype);
}

function dft(call: Call): Tensor {
  const [x, inverse, onesided] = [call.input(), call.flag('inverse'), call.flag('onesided')];
  const axis = wrapAxis(call.opset < 20 || call.has('axis') ? call.number('axis', 1) : call.scalar(2, -2), x.ndim);
  const length = call.scalar(1, inverse && onesided ? 2 * (x.size(axis) - 1) : x.size(axis));
  return fourier(x, axis, length, inverse, onesided);
}

function stft(call: Call): Tensor {
  // PyTorch leaves out the last dimension of a real signal.
  const [signal, window] = [call.input().ndim === 2 ? call.input().unsqueeze(2) : call.input(), call.optional(2)];
  const length = call.scalar(3, window?.size(0) ?? signal.size(1));
  const frames = signal.unfold(1, length, call.scalar(1)).transpose(2, 3);
  return fourier(window ? frames.mul(window.unsqueeze(1)) : frames, 2, length, false, call.flag('onesided', true));
}

/** A window that is a sum of cosines of rising frequency. */
function cosineWindow(coefficientsOf: (call: Call) => number[]): Operator {
  return generator([0], (call) => {
    const size = call.scalar(0);
    const angles = float64Range(size).mul((2 * Math.PI) / (call.flag('periodic', true) ? size : size - 1));
    const terms = coefficientsOf(call).map((coefficient, order) => angles.mul(order).cos().mul(coefficient));
    return stack(terms).sum(0).to(call.dtype('output_datatype', 'float32'), call.device);
  });
}

function melWeights(call: Call): Tensor {
  const [bands, length, rate] = [call.scalar(0), call.scalar(1), call.scalar(2)];
  const [low, high] = [3, 4].map((index) => Math.log10(1 + call.scalar(index) / 700)) as [number, number];
  const hertz = float64Range(bands + 2)
    .mul((high - low) / (bands + 2))
    .add(low)
    .mul(Math.LN10)
    .expm1()
    .mul(700);
  const edges = hertz
    .mul(length + 1)
    .div(rate)
    .floor();
  const [left, centre, right] = [0, 1, 2].map((start) => edges.narrow(0, start, bands)) as [Tensor, Tensor, Tensor];
  const bin = float64Range(Math.floor(length / 2) + 1).unsqueeze(1);
  const slopes = minimum(bin.sub(left).div(centre.sub(left)), right.sub(bin).div(right.sub(centre)));
  const weights = where(bin.eq(centre), 1, where(bin.gt(left).logicalAnd(bin.lt(right)), slopes, 0));
  return weights.to(call.dtype('output_datatype', 'float32'), call.device);
}

export const signals: Operators = {
  DFT: withHostInputs([1, 2], dft),
  STFT: withHostInputs([1, 3], stft),
  BlackmanWindow: cosineWindow(() => [0.42, -0.5, 0.08]),
  HammingWindow: cosineWindow((call) => {
    const [alpha, beta] = call.opset < 29 ? [25 / 46, 21 / 46] : [0.54, 0.46];
    return [call.number('alpha', alpha), -call.number('beta', beta)];
  }),
  HannWindow: cosineWindow(() => [0.5, -0.5]),
  MelWeightMatrix: generator([0, 1, 2, 3, 4], melWeights),
};
