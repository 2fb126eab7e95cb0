// Memoises shape arithmetic. A model's layers repeat each other's, and most of it is the same from one run to the next.
import { evaluate } from './evaluate.js';
import type { Node } from './graph.js';
import { sameItems } from './lists.js';
import { tryMove } from './literal-moves.js';
import { functionOf } from './subexpressions.js';
import { type Frame, HOST, Literal, MAX_LITERAL_SIZE, type Value } from './values.js';

type Evaluator = (inputs: Frame) => Value[];

/** Once a function has this many results, it forgets them all. */
const MAX_RESULTS = 128;

const isLarge = (value: Value | undefined): boolean =>
  value instanceof Literal && value.elements.length > MAX_LITERAL_SIZE;

export class HostMemo {
  /** By the definition of a function, and then by its inputs. */
  readonly #results = new Map<string, Map<string, Value[]>>();

  ofNode(node: Node): Evaluator {
    const compute: Evaluator = (inputs) => {
      const moved = tryMove(node, inputs);
      return moved ? [moved] : evaluate(node, inputs, HOST);
    };
    if (node.operator.shapeOnly) return compute;
    const keyOf = (inputs: Frame) =>
      inputs.every((each) => each === undefined || (each instanceof Literal && !isLarge(each)))
        ? inputs.map((each) => (each as Literal | undefined)?.key).join(' ')
        : undefined;
    const lookUp = this.#memoised(functionOf(node), keyOf, compute);
    // Equal inputs gave earlier nodes the very same literals, so a run that repeats the last needs no keys.
    let last: { inputs: Frame; outputs: Value[] } | undefined;
    return (inputs) => {
      if (!last || !sameItems(inputs, last.inputs)) last = { inputs, outputs: lookUp(inputs) };
      return last.outputs;
    };
  }

  /** For a function of its one input's shape. Functions with the same definition share their results. */
  ofShape(definition: string, compute: Evaluator): Evaluator {
    return this.#memoised(definition, ([x]) => (x && !Array.isArray(x) ? x.shape.join() : undefined), compute);
  }

  #memoised(definition: string, keyOf: (inputs: Frame) => string | undefined, compute: Evaluator): Evaluator {
    const results = this.#results.get(definition) ?? new Map<string, Value[]>();
    this.#results.set(definition, results);
    return (inputs) => {
      const key = keyOf(inputs);
      const known = key === undefined ? undefined : results.get(key);
      if (known) return known;
      const outputs = compute(inputs);
      if (results.size === MAX_RESULTS) results.clear();
      if (key !== undefined && !outputs.some(isLarge)) results.set(key, outputs);
      return outputs;
    };
  }
}
