// Random operators.
import * as tw from '../../index.js';
import type { Call } from '../call.js';
import type { Lowering, Operator, Operators } from '../operator.js';

const unfoldable = (lower: Lowering): Operator => ({ lower, unfoldable: true });

/**
 * The operator of one node that has a `seed`. The node draws from a stream of its own, so every load of the model gives
 * the same sequence of results, and `tw.manualSeed`'s stream does not move.
 */
export function withOwnStream(operator: Operator): Operator {
  let position: tw.TypedArray | undefined;
  const lower: Lowering = (call) => {
    const shared = tw.getRngState();
    try {
      // The seed of most operators is a float, so its bits tell 0.1 from 0.2.
      if (position) tw.setRngState(tw.tensor(position, { device: 'cpu' }));
      else tw.manualSeed(new BigInt64Array(Float64Array.of(call.number('seed')).buffer)[0] as bigint);
      const result = operator.lower(call);
      position = tw.getRngState().toTypedArray();
      return result;
    } finally {
      tw.setRngState(shared);
    }
  };
  return { ...operator, lower, eager: true };
}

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
  const ratio = call.scalar(1, call.number('ratio', 0.5));
  // Before opset 12, a node trains only if it says `is_test=0`. Runtimes take any other for inference.
  const isTraining = call.scalar(2, Number(!call.flag('is_test', true))) !== 0 && ratio !== 0;
  const maskType = call.opset < 10 ? x.dtype : 'bool';
  if (!isTraining) return call.wants(1) ? [x, tw.onesLike(x, maskType)] : [x];
  const kept = tw.randLike(x, 'float32').ge(ratio);
  return [tw.where(kept, x.div(1 - ratio), 0), kept.to(maskType)];
}

export const random: Operators = {
  ...Object.fromEntries(
    Object.entries(DISTRIBUTIONS).flatMap(([name, draw]) => [
      [`Random${name}`, unfoldable((call) => draw(call, call.numbers('shape')).to(call.dtype('dtype', 'float32')))],
      [
        `Random${name}Like`,
        unfoldable((call) => draw(call, call.peek().shape).to(call.dtype('dtype', call.peek().dtype))),
      ],
    ]),
  ),
  Bernoulli: unfoldable((call) => call.input().bernoulli().to(call.dtype('dtype', call.peek().dtype))),
  Multinomial: unfoldable((call) =>
    call.input().softmax(-1).multinomial(call.number('sample_size', 1), true).to(call.dtype('dtype', 'int32')),
  ),
  Dropout: { ...unfoldable(dropout), hostInputs: [1, 2] },
};
