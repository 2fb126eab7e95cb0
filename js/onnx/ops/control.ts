// Operators that run subgraphs.
import { stack, type Tensor, zeros } from '../../index.js';
import type { Call, Subgraph } from '../call.js';
import { fail, malformed } from '../errors.js';
import type { ControlOperator } from '../evaluate.js';
import { item, range, wrapAxis } from '../lists.js';
import type { Operators } from '../operator.js';
import { finish, reading, type Task } from '../task.js';
import { isOnGpu, Literal, release, type Value } from '../values.js';
import { padDimensions } from './common.js';

function* isTrue(value: Value | undefined): Task<boolean> {
  const read = () => (value && !Array.isArray(value) ? Literal.of(value).numbers() : []);
  const numbers = value && isOnGpu(value) ? yield* reading(read) : read();
  return numbers.length === 1 ? numbers[0] !== 0 : fail('SHAPE_MISMATCH', 'a condition must be one value');
}

/** Runs a loop body. Its first outputs are loop-carried values, and the rest are scan outputs. */
class Iteration {
  readonly #collected: Tensor[][];
  #owned: Value[] = [];

  constructor(
    private readonly call: Call,
    private readonly body: Subgraph,
    public carried: Value[],
  ) {
    if (body.outputs.length < carried.length) malformed('the body has too few outputs');
    this.#collected = body.outputs.slice(carried.length).map(() => []);
  }

  *step(before: Value[], after: Value[]): Task {
    const outputs = yield* this.body.run([...before, ...this.carried, ...after]);
    for (const value of this.#owned) if (!(value instanceof Literal)) release(value);
    this.carried = this.#owned = outputs.splice(0, this.carried.length);
    for (const [index, value] of outputs.entries()) item(this.#collected, index).push(this.call.place(value));
  }

  /** The scan outputs, stacked along a new first dimension. After no steps, the body's declared types give their shapes. */
  stacked(): Tensor[] {
    return this.#collected.map((parts, index) => {
      if (parts.length > 0) return stack(parts);
      const { dtype, shape } = item(this.body.outputs, this.carried.length + index).info;
      const sizes = (shape ?? []).map((size) => (typeof size === 'number' ? size : 0));
      return zeros([0, ...sizes], dtype ?? 'float32', this.call.device);
    });
  }
}

function* loop(call: Call): Task<Value[]> {
  const [limit, condition] = [yield* reading(() => call.scalar(0, Infinity)), call.values[1]];
  const initial = call.values.slice(2).map((value) => value ?? null);
  const iteration = new Iteration(call, call.graph('body'), [
    Literal.flag(!condition || (yield* isTrue(condition))),
    ...initial,
  ]);
  // Without a condition to start with, the body's is ignored.
  for (let count = 0; count < limit && (!condition || (yield* isTrue(iteration.carried[0]))); count++) {
    yield* iteration.step([Literal.integers([count], [])], []);
  }
  return [...iteration.carried.slice(1), ...iteration.stacked()];
}

/** Steps through the first dimension of `sequences`. */
function* scanThrough(
  call: Call,
  states: Value[],
  sequences: Tensor[],
  directionsName: string,
): Task<[Value[], Tensor[]]> {
  const [length, backwards] = [item(sequences, 0).size(0), call.numbers(directionsName, [])];
  if (sequences.some((each) => each.size(0) !== length)) fail('SHAPE_MISMATCH', 'the scanned inputs differ in length');
  const iteration = new Iteration(call, call.graph('body'), states);
  for (let time = 0; time < length; time++) {
    yield* iteration.step(
      [],
      sequences.map((each, index) => each.select(0, backwards[index] ? length - 1 - time : time)),
    );
  }
  return [iteration.carried, iteration.stacked()];
}

function* scan(call: Call): Task<Value[]> {
  const states = call.all();
  const inputAxes = call.numbers('scan_input_axes', []);
  const sequences = states
    .splice(-call.number('num_scan_inputs'))
    .map((x, index) => x.movedim(inputAxes[index] ?? 0, 0));
  const [finals, outputs] = yield* scanThrough(call, states, sequences, 'scan_input_directions');
  const [axes, backwards] = [call.numbers('scan_output_axes', []), call.numbers('scan_output_directions', [])];
  const arranged = outputs.map((x, index) =>
    (backwards[index] ? x.flip(0) : x).movedim(0, wrapAxis(axes[index] ?? 0, x.ndim)),
  );
  return [...finals, ...arranged];
}

/** In opset 8 everything has a batch dimension, and each sample has its own length. */
function* batchedScan(call: Call): Task<Tensor[]> {
  const states = range(1, call.values.length).map((index) => call.input(index));
  const sequences = states.splice(-call.number('num_scan_inputs'));
  const [lengths, longest] = [yield* reading(() => call.read(0)), item(sequences, 0).size(1)];
  const members: Tensor[][] = [];
  for (const member of range(0, item(sequences, 0).size(0))) {
    const length = lengths?.[member] ?? longest;
    const own = sequences.map((x) => x.select(0, member).narrow(0, 0, length));
    const [finals, outputs] = yield* scanThrough(
      call,
      states.map((x) => x.select(0, member)),
      own,
      'directions',
    );
    members.push([
      ...finals.map((value) => call.place(value)),
      ...outputs.map((x) => padDimensions(x, 0, [[0, longest - length]])),
    ]);
  }
  return item(members, 0).map((_, index) => stack(members.map((results) => item(results, index))));
}

function* sequenceMap(call: Call): Task<Tensor[][]> {
  const [body, { length }] = [call.graph('body'), call.sequence()];
  if (call.values.some((value) => Array.isArray(value) && value.length !== length)) {
    fail('SHAPE_MISMATCH', 'the sequences differ in length');
  }
  const results: Value[][] = [];
  for (const index of range(0, length)) {
    const inputs = call.values.map((value) => (Array.isArray(value) ? item(value, index) : (value ?? null)));
    results.push(yield* body.run(inputs));
  }
  return body.outputs.map((_, output) => results.map((result) => call.place(result[output])));
}

function* branch(call: Call): Task<Value[]> {
  return yield* call.graph((yield* isTrue(call.values[0])) ? 'then_branch' : 'else_branch').run([]);
}

const controlOperator = (task: ControlOperator['task'], hostInputs?: number[]): ControlOperator => ({
  eager: true,
  hostInputs,
  task,
  lower: (call) => finish(task(call)),
});

export const control: Operators = {
  If: controlOperator(branch, [0]),
  Loop: controlOperator(loop, [0, 1]),
  Scan: controlOperator((call) => (call.opset < 9 ? batchedScan(call) : scan(call))),
  SequenceMap: controlOperator(sequenceMap),
};
