// Fourier transforms, and the tables that go with them.
import { arange, minimum, stack, type Tensor, where } from '../../index.js';
import type { Call } from '../call.js';
import { fail } from '../errors.js';
import { wrapAxis } from '../lists.js';
import { generator, type Operator, type Operators, withHostInputs } from '../operator.js';
import { iota, padDimensions, toComputeType } from './common.js';

/** The imaginary part is null if it is zero. */
type Complex = [real: Tensor, imaginary: Tensor | null];

/** Up to this length, one matrix product is quicker than two smaller ones and the passes between them. */
const MAX_DIRECT_LENGTH = 128;

/** Constant tables are computed on the CPU, in `float64`. */
const float64Range = (count: number): Tensor => arange(0, count, 1, 'float64', 'cpu');

/** e to the power of 2πijk / period, for each row j and column k. */
function twiddleFactors(rows: number, columns: number, period: number, like: Tensor): [Tensor, Tensor] {
  const angles = float64Range(rows)
    .outer(float64Range(columns))
    .fmod(period)
    .mul((2 * Math.PI) / period);
  return [angles.cos().to(like), angles.sin().to(like)];
}

function complexProduct([a, b]: Complex, [c, d]: [Tensor, Tensor], by: 'mul' | 'matmul'): [Tensor, Tensor] {
  return b ? [a[by](c).sub(b[by](d)), a[by](d).add(b[by](c))] : [a[by](c), a[by](d)];
}

const mapParts = <T extends Complex>(parts: T, op: (part: Tensor) => Tensor): T =>
  parts.map((part) => part && op(part)) as T;

/** The unscaled transform of the last dimension. A long one is split by Cooley–Tukey, at its most balanced factors. */
function transform(signal: Complex, sign: number): [Tensor, Tensor] {
  const [real] = signal;
  const length = real.size(-1);
  let rows = length > MAX_DIRECT_LENGTH ? Math.floor(Math.sqrt(length)) : 1;
  while (length % rows !== 0) rows--;
  if (rows === 1) return complexProduct(signal, twiddleFactors(length, length, sign * length, real), 'matmul');

  const columns = length / rows;
  const inner = transform(
    mapParts(signal, (part) => part.unflatten(-1, [rows, columns]).transpose(-1, -2)),
    sign,
  );
  const twiddled = complexProduct(inner, twiddleFactors(columns, rows, sign * length, real), 'mul');
  const outer = transform(
    mapParts(twiddled, (part) => part.transpose(-1, -2)),
    sign,
  );
  return mapParts(outer, (part) => part.transpose(-1, -2).flatten(-2));
}

/** Transforms the second last dimension, to `length`. The last holds a real part, or a real and an imaginary one. */
function fourier(x: Tensor, length: number, inverse: boolean, onesided: boolean): Tensor {
  if (x.size(-1) !== 1 && x.size(-1) !== 2) fail('SHAPE_MISMATCH', 'the last dimension must have size 1 or 2');
  if (length < 1) fail('INVALID_ARGUMENT', `the length is ${length}, but must be positive`);
  const half = Math.floor(length / 2) + 1;
  const fitted = (each: Tensor, size: number) => padDimensions(each, x.ndim - 2, [[0, size - each.size(-2)]]);
  let samples = fitted(toComputeType(x), inverse && onesided ? half : length);
  if (inverse && onesided) {
    // Each frequency but the constant and the highest also stands for its mirror image.
    const frequency = iota(half, x).unsqueeze(1);
    samples = fitted(samples.mul(where(frequency.eq(0).logicalOr(frequency.eq(length / 2)), 1, 2)), length);
  }
  const [real, imaginary = null] = samples.unbind(-1) as [Tensor, Tensor?];
  const [cosines, sines] = transform([real, imaginary], inverse ? 1 : -1);
  // A real signal's constant and Nyquist bins are real. Rounding noise there would flip their phase between π and -π.
  const isRealBin = imaginary ? null : iota(length, x).mul(2).remainder(length).eq(0);
  const spectrum = stack([cosines, isRealBin ? where(isRealBin, 0, sines) : sines], -1);
  const kept = !onesided ? spectrum : inverse ? spectrum.narrow(-1, 0, 1) : spectrum.narrow(-2, 0, half);
  return (inverse ? kept.div(length) : kept).to(x.dtype);
}

function dft(call: Call): Tensor {
  const [x, inverse, onesided] = [call.input(), call.flag('inverse'), call.flag('onesided')];
  const axis = wrapAxis(call.opset < 20 || call.has('axis') ? call.number('axis', 1) : call.scalar(2, -2), x.ndim);
  const length = call.scalar(1, inverse && onesided ? 2 * (x.size(axis) - 1) : x.size(axis));
  return fourier(x.movedim(axis, -2), length, inverse, onesided).movedim(-2, axis);
}

function stft(call: Call): Tensor {
  // PyTorch leaves out the last dimension of a real signal.
  const [signal, window] = [call.input().ndim === 2 ? call.input().unsqueeze(2) : call.input(), call.optional(2)];
  const length = call.scalar(3, window?.size(0) ?? signal.size(1));
  const frames = signal.unfold(1, length, call.scalar(1)).transpose(2, 3);
  return fourier(window ? frames.mul(window.unsqueeze(1)) : frames, length, false, call.flag('onesided', true));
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
