import { linalg, type Tensor, where } from '../../index.js';
import type { Call } from '../call.js';
import { range, sameItems } from '../lists.js';
import type { Operators } from '../operator.js';
import { alongAxis, F, padDimensions, toComputeType } from './common.js';

const epsilon = (call: Call): number => call.number('epsilon', 1e-5);

function scaled(x: Tensor, scale: Tensor | null, bias: Tensor | null): Tensor {
  const product = scale ? x.mul(scale) : x;
  return bias ? product.add(bias) : product;
}

/** The core's layer and RMS norms need parameters of exactly the normalised shape, but ONNX's may broadcast. */
const areShaped = (shape: number[], ...parameters: (Tensor | null)[]): boolean =>
  parameters.every((parameter) => !parameter || sameItems(parameter.shape, shape));

export function layerNorm(x: Tensor, axis: number, scale: Tensor | null, bias: Tensor | null, eps: number): Tensor {
  const shape = x.shape.slice(axis);
  if (areShaped(shape, scale, bias)) return F.layerNorm(x, shape, scale, bias, eps);
  return scaled(F.layerNorm(x, shape, null, null, eps), scale, bias);
}

export function rmsNorm(x: Tensor, axis: number, scale: Tensor | null, eps: number): Tensor {
  const shape = x.shape.slice(axis);
  return areShaped(shape, scale)
    ? F.rmsNorm(x, shape, scale, eps)
    : scaled(F.rmsNorm(x, shape, null, eps), scale, null);
}

/** The mean and the inverse standard deviation that a layer norm uses. */
export function layerStatistics(x: Tensor, axis: number, eps: number): [Tensor, Tensor] {
  const dims = range(axis, x.ndim);
  return [x.mean(dims, true), x.var(dims, false, true).add(eps).rsqrt()];
}

export const inverseRms = (x: Tensor, axis: number, eps: number): Tensor =>
  x.square().mean(range(axis, x.ndim), true).add(eps).rsqrt();

function rmsNormalization(call: Call): Tensor {
  const [x, scale] = [call.input(), call.optional(1)];
  if (!scale || scale.dtype === x.dtype) return rmsNorm(x, call.axis(-1), scale, epsilon(call));
  return rmsNorm(toComputeType(x), call.axis(-1), null, epsilon(call)).to(scale.dtype).mul(scale);
}

function batchNorm(call: Call): Tensor[] {
  const [[x, scale, bias], mean, variance] = [call.take(3), call.input(3), call.input(4)];
  // Without `spatial`, which opset 9 dropped, each position has parameters of its own. A vector is one channel.
  const channels = scale.ndim > 1 ? x.flatten(1) : x.ndim === 1 ? x.unsqueeze(1) : x;
  const normalise = (means: Tensor | null, variances: Tensor | null) => {
    const options = { training: !means, eps: epsilon(call) };
    const out = F.batchNorm(channels, means, variances, scale.flatten(), bias.flatten(), options);
    return channels === x ? out : out.reshape(x.shape);
  };
  // Before opset 14, a node trained if it said `is_test=0` or had the statistics as outputs.
  const trainsByDefault = call.opset < 14 && (call.outputCount > 1 || !call.flag('is_test', true));
  if (!call.flag('training_mode', trainsByDefault)) return [normalise(mean.flatten(), variance.flatten())];

  const [wide, dims] = [toComputeType(channels), [0, ...range(2, channels.ndim)]];
  const [batchMean, batchVariance] = [wide.mean(dims).view(mean.shape), wide.var(dims, false).view(mean.shape)];
  const step = (running: Tensor, seen: Tensor) =>
    running.lerp(seen.to(running.dtype), 1 - call.number('momentum', 0.9));
  return [normalise(null, null), step(mean, batchMean), step(variance, batchVariance), batchMean, batchVariance];
}

function groupNorm(call: Call): Tensor {
  const [[x, scale, bias], groups] = [call.take(3), call.number('num_groups')];
  // Opset 18 had parameters for each group, and 21 has them for each channel.
  const perChannel = (each: Tensor) => (call.opset < 21 ? each.repeatInterleave(x.size(1) / each.numel()) : each);
  return F.groupNorm(x, groups, perChannel(scale), perChannel(bias), epsilon(call));
}

function localResponse(call: Call): Tensor {
  const [x, size] = [call.input(), call.number('size')];
  if (x.numel() === 0) return x;
  const squares = padDimensions(toComputeType(x).square(), 1, [
    [Math.floor((size - 1) / 2), Math.ceil((size - 1) / 2)],
  ]);
  const energy = squares.unfold(1, size, 1).mean(-1).mul(call.number('alpha', 1e-4)).add(call.number('bias', 1));
  return x.div(energy.pow(call.number('beta', 0.75))).to(x.dtype);
}

export const normalization: Operators = {
  BatchNormalization: { lower: batchNorm, frozen: [3, 4] },
  GroupNormalization: groupNorm,
  InstanceNormalization(call) {
    const [x, scale, bias] = call.take(3);
    if (x.numel() > x.size(0) * x.size(1)) return F.instanceNorm(x, { weight: scale, bias, eps: epsilon(call) });
    // A single value normalises to zero. `F.instanceNorm` refuses it, as PyTorch does.
    return x.mul(0).add(alongAxis(bias, 1, x.ndim));
  },
  LayerNormalization(call) {
    const [x, axis] = [call.input(), call.axis(-1)];
    const out = layerNorm(x, axis, call.optional(1), call.optional(2), epsilon(call));
    if (!call.wants(1, 2)) return out;
    return [out, ...layerStatistics(x.to(call.dtype('stash_type', 'float32')), axis, epsilon(call))];
  },
  RMSNormalization: rmsNormalization,
  // ONNX Runtime's name for the same, which it puts in ONNX's own domain.
  SimplifiedLayerNormalization(call) {
    const out = rmsNormalization(call);
    return call.wants(1) ? [out, inverseRms(toComputeType(call.input()), call.axis(-1), epsilon(call))] : out;
  },
  LpNormalization(call) {
    const x = call.input();
    const norm = linalg.vectorNorm(x, call.number('p', 2), call.axis(-1), true);
    return x.div(where(norm.eq(0), 1, norm));
  },
  LRN: localResponse,
  MeanVarianceNormalization(call) {
    const [x, axes] = [toComputeType(call.input()), call.numbers('axes', [0, 2, 3])];
    const dims = axes.length > 0 ? axes : range(0, x.ndim);
    const deviation = x.std(dims, false, true).add(call.number('epsilon', 1e-9));
    return x.sub(x.mean(dims, true)).div(deviation).to(call.input().dtype);
  },
};
