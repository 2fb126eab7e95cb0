// Operators that make tensors from sizes.

import * as tw from '../../index.js';
import { isFloating } from '../../types.js';
import { fail } from '../errors.js';
import { wrapAxis } from '../lists.js';
import { generator, type Operators } from '../operator.js';
import { storedType } from '../values.js';
import { alongAxis, iota, wrapIndices } from './common.js';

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
};
