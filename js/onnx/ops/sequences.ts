// Operators on sequences and optionals. An optional is just its value, or null.
import { cat, stack, type Tensor } from '../../index.js';
import type { Call } from '../call.js';
import { fail } from '../errors.js';
import { item } from '../lists.js';
import type { Operator, Operators } from '../operator.js';
import { Literal, type Value } from '../values.js';

const sequenceOperator = (hostInputs: number[], lower: (call: Call) => Value): Operator => ({
  hostInputs,
  unfoldable: true,
  lower: (call) => [lower(call)],
});

/** The sequence position that an input gives. `last` is both the highest valid position and the default. */
function positionOf(call: Call, index: number, last: number): number {
  const [given, { length }] = [call.scalar(index, last), call.sequence()];
  const position = given < 0 ? given + length : given;
  if (position >= 0 && position <= last) return position;
  return fail('INDEX_OUT_OF_RANGE', `position ${given} is out of range for a sequence of ${length}`);
}

function split(call: Call): Tensor[] {
  const [x, axis] = [call.input(), call.axis(0)];
  if (!call.values[1]) return call.flag('keepdims', true) ? x.split(1, axis) : x.unbind(axis);
  return x.split(call.peek(1).shape.length === 0 ? call.scalar(1) : call.list(1), axis);
}

export const sequences: Operators = {
  SequenceEmpty: sequenceOperator([], () => []),
  SequenceConstruct: sequenceOperator([], (call) => call.all()),
  SequenceInsert: sequenceOperator([2], (call) =>
    call.sequence().toSpliced(positionOf(call, 2, call.sequence().length), 0, call.input(1)),
  ),
  SequenceErase: sequenceOperator([1], (call) =>
    call.sequence().toSpliced(positionOf(call, 1, call.sequence().length - 1), 1),
  ),
  SequenceAt: sequenceOperator([1], (call) => item(call.sequence(), positionOf(call, 1, call.sequence().length - 1))),
  SequenceLength: { shapeOnly: true, lower: (call) => Literal.integers([call.sequence().length], []) },
  SplitToSequence: sequenceOperator([1], split),
  ConcatFromSequence: (call) => (call.flag('new_axis') ? stack : cat)(call.sequence(), call.number('axis')),

  Optional: sequenceOperator([], (call) => call.values[0] ?? null),
  OptionalHasElement: { shapeOnly: true, lower: (call) => Literal.flag(Boolean(call.values[0])) },
  OptionalGetElement: sequenceOperator(
    [],
    (call) => call.values[0] ?? fail('INVALID_ARGUMENT', 'the optional is empty'),
  ),
};
