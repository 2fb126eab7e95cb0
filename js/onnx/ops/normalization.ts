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

function layerNorm(x: Tensor, axis: number, scale: Tensor | null, bias: Tensor | null, eps: number): Tensor {
  const shape = x.shape.slice(axis);
  if (areShaped(shape, scale, bias)) return F.layerNorm(x, shape, scale, bias, eps);
  return scaled(F.layerNorm(x, shape, null, null, eps), scale, bias);
}

function rmsNorm(x: Tensor, axis: number, scale: Tensor | null, eps: number): Tensor {
  const shape = x.shape.slice(axis);
  return areShaped(shape, scale)
    ? F.rmsNorm(x, shape, scale, eps)
    : scaled(F.rmsNorm(x, shape, null, eps), scale, null);
}

function batchNorm(call: Call): Tensor[] {
  const [[x, scale, bias], mean, variance] = [call.take(3), call.input(3), call.input(4)];
  // Before opset 14, asking for the statistics was what meant training.
  if (!call.flag('training_mode', call.opset < 14 && call.outputCount > 1)) {
    // Without `spatial`, which opset 9 dropped, each position has parameters of its own. A vector is one channel.
    const channels = scale.ndim > 1 ? x.flatten(1) : x.ndim === 1 ? x.unsqueeze(1) : x;
    const out = F.batchNorm(channels, mean.flatten(), variance.flatten(), scale.flatten(), bias.flatten(), {
      eps: epsilon(call),
    });
    return [channels === x ? out : out.reshape(x.shape)];
  }
  const dims = [0, ...range(2, x.ndim)];
  const [batchMean, batchVariance] = [toComputeType(x).mean(dims), toComputeType(x).var(dims, false)];
  const step = (running: Tensor, seen: Tensor) =>
    running.lerp(seen.to(running.dtype), 1 - call.number('momentum', 0.9));
  const out = F.batchNorm(x, null, null, scale, bias, { training: true, eps: epsilon(call) });
  return [out, step(mean, batchMean), step(variance, batchVariance), batchMean, batchVariance];
}

function groupNorm(call: Call): Tensor {
  const [[x, scale, bias], groups] = [call.take(3), call.number('num_groups')];
  // Opset 18 had parameters for each group, and 21 has them for each channel.
  const perChannel = (each: Tensor) => (call.opset < 21 ? each.repeatInterleave(x.size(1) / each.numel()) : each);
  return F.groupNorm(x, groups, perChannel(scale), perChannel(bias), epsilon(call));
}

function localResponse(call: Call): Tensor {
  const [x, size] = [call.input(), call.number('size')];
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
    const [stashed, dims] = [x.to(call.dtype('stash_type', 'float32')), range(axis, x.ndim)];
    return [out, stashed.mean(dims, true), stashed.var(dims, false, true).add(epsilon(call)).rsqrt()];
  },
  RMSNormalization: (call) => rmsNorm(call.input(), call.axis(-1), call.optional(1), epsilon(call)),
  LpNormalization(call) {
    const x = call.input();
    const norm = linalg.vectorNorm(x, call.number('p', 2), call.axis(-1), true);
    return x.div(where(norm.eq(0), 1, norm));
  },
  LRN: localResponse,
  MeanVarianceNormalization(call) {
    const [x, dims] = [call.input(), call.numbers('axes', [0, 2, 3])];
    return x.sub(x.mean(dims, true)).div(x.std(dims, false, true).add(1e-9));
  },
};
