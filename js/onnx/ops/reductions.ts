import { cat, full, onesLike, type Tensor } from '../../index.js';
import { isFloating } from '../../types.js';
import type { Call } from '../call.js';
import { range, wrapAxis } from '../lists.js';
import { type Lowering, type Operator, type Operators, withHostInputs } from '../operator.js';
import { is32Bit } from '../values.js';
import { alongAxis, asMatrix, iota, limitsOf, toComputeType } from './common.js';

type Reduce = (x: Tensor, dims: number[], keepdim: boolean) => Tensor;

function reduction(reduce: Reduce): Operator {
  return withHostInputs([1], (call) => {
    const [x, axes = []] = [call.input(), call.attributeOrInput('axes', 1)];
    // A no-op reduction still applies its elementwise parts, such as ReduceL1's absolute value.
    if (axes.length === 0 && call.flag('noop_with_empty_axes')) return reduce(x.unsqueeze(0), [0], false).to(x.dtype);
    const dims = axes.length > 0 ? axes.map((axis) => wrapAxis(axis, x.ndim)) : range(0, x.ndim);
    return reduce(x, dims, call.flag('keepdims', true)).to(x.dtype);
  });
}

/** Reducing no elements gives the identity: the dtype's lowest value (`end` 0) or its highest (`end` 1). */
function withEmptyIdentity(method: 'amax' | 'amin' | 'logsumexp', end: 0 | 1): Reduce {
  return (x, dims, keepdim) => {
    if (dims.every((dim) => x.size(dim) > 0)) return x[method](dims, keepdim);
    const int64 = is32Bit(x.device) ? limitsOf('int32') : [-(2n ** 63n), 2n ** 63n - 1n];
    const limits = isFloating(x.dtype) ? [-Infinity, Infinity] : x.dtype === 'int64' ? int64 : limitsOf(x.dtype);
    return full(x.sum(dims, keepdim).shape, limits[end] as number, x.dtype, x.device);
  };
}

const mean: Reduce = (x, dims, keepdim) =>
  isFloating(x.dtype)
    ? x.mean(dims, keepdim)
    : x.sum(dims, keepdim).div(
        dims.reduce((count, dim) => count * x.size(dim), 1),
        'trunc',
      );

function argReduction(method: 'argmax' | 'argmin'): Lowering {
  return (call) => {
    const [x, axis, keepdim] = [call.input(), call.axis(0), call.flag('keepdims', true)];
    if (!call.flag('select_last_index')) return x[method](axis, keepdim);
    return x
      .flip(axis)
      [method](axis, keepdim)
      .neg()
      .add(x.size(axis) - 1);
  };
}

function cumulative(method: 'cumsum' | 'cumprod', identity: number): Operator {
  return withHostInputs([1], (call) => {
    const x = call.input();
    const axis = wrapAxis(call.scalar(1), x.ndim);
    const ordered = (each: Tensor) => (call.flag('reverse') ? each.flip(axis) : each);
    let terms = ordered(x);
    if (call.flag('exclusive') && x.size(axis) > 0) {
      terms = cat([onesLike(terms.narrow(axis, 0, 1)).mul(identity), terms.narrow(axis, 0, x.size(axis) - 1)], axis);
    }
    return ordered(terms[method](axis)).to(x.dtype);
  });
}

/** A Hillis–Steele scan. Subtracting one maximum from a whole row would underflow its early prefixes. */
function logCumSumExp(call: Call): Tensor {
  const [x, axis] = [call.input(), call.axis(0)];
  const size = x.size(axis);
  let sums = toComputeType(x);
  for (let distance = 1; distance < size; distance *= 2) {
    const [earlier, later] = [sums.narrow(axis, 0, size - distance), sums.narrow(axis, distance, size - distance)];
    sums = cat([sums.narrow(axis, 0, distance), earlier.logaddexp(later)], axis);
  }
  return sums.to(x.dtype);
}

/** Until opset 13 these worked over all the dimensions from `axis` on, and not over that one alone. */
function softmaxLike(op: (x: Tensor, dim: number) => Tensor): (call: Call) => Tensor {
  return (call) => {
    const [x, axis] = [call.input(), call.axis(call.opset < 13 ? 1 : -1)];
    return call.opset < 13 && axis < x.ndim - 1 ? op(asMatrix(x, axis), 1).reshape(x.shape) : op(x, axis);
  };
}

export const reductions: Operators = {
  ReduceL1: reduction((x, dims, keepdim) => x.abs().sum(dims, keepdim)),
  ReduceL2: reduction((x, dims, keepdim) => toComputeType(x).sumSquare(dims, keepdim).sqrt()),
  ReduceLogSum: reduction((x, dims, keepdim) => x.sum(dims, keepdim).log()),
  ReduceLogSumExp: reduction(withEmptyIdentity('logsumexp', 0)),
  ReduceMax: reduction(withEmptyIdentity('amax', 0)),
  ReduceMean: reduction(mean),
  ReduceMin: reduction(withEmptyIdentity('amin', 1)),
  ReduceProd: reduction((x, dims, keepdim) => x.prod(dims, keepdim)),
  ReduceSum: reduction((x, dims, keepdim) => x.sum(dims, keepdim)),
  ReduceSumSquare: reduction((x, dims, keepdim) => x.sumSquare(dims, keepdim)),

  ArgMax: argReduction('argmax'),
  ArgMin: argReduction('argmin'),
  CumProd: cumulative('cumprod', 1),
  CumSum: cumulative('cumsum', 0),
  LogCumSumExp: logCumSumExp,

  Softmax: softmaxLike((x, dim) => x.softmax(dim)),
  LogSoftmax: softmaxLike((x, dim) => x.logSoftmax(dim)),
  Hardmax: softmaxLike((x, dim) =>
    x.numel() === 0
      ? x
      : x
          .argmax(dim, true)
          .eq(alongAxis(iota(x.size(dim), x), dim, x.ndim))
          .to(x.dtype),
  ),
};
