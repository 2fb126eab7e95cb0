// Operators that make tensors from sizes, or at random.
import * as tw from '../../index.js';
import type { Call } from '../call.js';
import { fail } from '../errors.js';
import { wrapAxis } from '../lists.js';
import { generator, type Lowering, type Operator, type Operators } from '../operator.js';
import { isFloating, storedType } from '../values.js';
import { alongAxis, iota, wrapIndices } from './common.js';

const random = (lower: Lowering): Operator => ({ lower, unfoldable: true });

const DISTRIBUTIONS = {
  Normal: (call: Call, shape: number[]) =>
    tw.randn(shape, 'float32', call.device).mul(call.number('scale', 1)).add(call.number('mean', 0)),
  Uniform(call: Call, shape: number[]) {
    const [low, high] = [call.number('low', 0), call.number('high', 1)];
    return tw
      .rand(shape, 'float32', call.device)
      .mul(high - low)
      .add(low);
  },
};

function dropout(call: Call): tw.Tensor[] {
  const x = call.input();
  const ratio = call.scalar(1, 0.5);
  // Before opset 12 a runtime chose whether to train, and none does.
  if (call.scalar(2, 0) === 0 || ratio === 0) {
    return call.wants(1) ? [x, tw.onesLike(x, call.opset < 10 ? x.dtype : 'bool')] : [x];
  }
  const kept = tw.randLike(x, 'float32').ge(ratio);
  return [tw.where(kept, x.div(1 - ratio), 0), kept];
}

export const creation: Operators = {
  // The linker turns a tensor attribute into an input.
  Constant: (call) => call.peek(),
  ConstantOfShape: generator([0, 1], (call) => {
    if (!call.values[1]) return tw.zeros(call.list(0), storedType('float32', call.target), call.device);
    return call.input(1).reshape([]).expand(call.list(0));
  }),
  Range: generator([0, 1, 2], (call) => {
    const [start, limit, delta, { dtype }] = [call.scalar(0), call.scalar(1), call.scalar(2), call.peek()];
    if (delta === 0) fail('INVALID_ARGUMENT', 'delta must not be 0');
    const stop = (limit - start) / delta > 0 ? limit : start;
    return tw.arange(start, stop, delta, isFloating(dtype) ? storedType(dtype, call.target) : dtype, call.device);
  }),
  EyeLike(call) {
    const x = call.input();
    const [rows, columns] = [iota(x.size(0), x), iota(x.size(1), x)];
    return rows.add(call.number('k', 0)).unsqueeze(1).eq(columns).to(call.dtype('dtype', x.dtype));
  },
  OneHot: generator([1], (call) => {
    const [indices, depth, values] = [call.input().long(), Math.trunc(call.scalar(1)), call.input(2)];
    const axis = wrapAxis(call.number('axis', -1), indices.ndim + 1);
    const hot = wrapIndices(indices, depth)
      .unsqueeze(axis)
      .eq(alongAxis(iota(depth, indices), axis, indices.ndim + 1));
    return tw.where(hot, values.select(0, 1), values.select(0, 0));
  }),

  ...Object.fromEntries(
    Object.entries(DISTRIBUTIONS).flatMap(([name, draw]) => [
      [`Random${name}`, random((call) => draw(call, call.numbers('shape')).to(call.dtype('dtype', 'float32')))],
      [`Random${name}Like`, random((call) => draw(call, call.peek().shape).to(call.dtype('dtype', call.peek().dtype)))],
    ]),
  ),
  Bernoulli: random((call) => call.input().bernoulli().to(call.dtype('dtype', call.peek().dtype))),
  Multinomial: random((call) =>
    call.input().softmax(-1).multinomial(call.number('sample_size', 1), true).to(call.dtype('dtype', 'int32')),
  ),
  Dropout: { ...random(dropout), hostInputs: [1, 2] },
};
