// The host nodes that only pick or regroup sizes. Making tensors for them would cost far more than the moves themselves.
import type { Node } from './graph.js';
import { sameItems } from './lists.js';
import { type Frame, Literal } from './values.js';

/** A node's result, or undefined unless this is its usual case. Its operator then computes it, or refuses it. */
type Move = (inputs: Literal[], attributes: Node['attributes']) => Literal | undefined;

const isFirstAxis = (axis: unknown): boolean => axis === 0 || axis === -1;

const asList = ({ elements }: Literal): Literal => new Literal(elements, 'int64', [elements.length]);

const MOVES: Record<string, Move> = {
  Gather([list, index], attributes) {
    if (list?.shape.length !== 1 || index?.shape.length !== 0 || !isFirstAxis(attributes.get('axis') ?? 0)) return;
    const size = (list.elements as BigInt64Array).at(Number(index.elements[0]));
    return size === undefined ? undefined : new Literal(BigInt64Array.of(size), 'int64', []);
  },
  Unsqueeze([size, axes], attributes) {
    const given = attributes.get('axes') ?? axes?.numbers();
    return size?.shape.length === 0 && Array.isArray(given) && sameItems(given, [0]) ? asList(size) : undefined;
  },
  Reshape([sizes, shape], attributes) {
    return sizes && shape && !attributes.has('shape') && sameItems(shape.numbers(), [-1]) ? asList(sizes) : undefined;
  },
  Concat(lists, attributes) {
    if (lists.length === 0 || !isFirstAxis(attributes.get('axis')) || lists.some(({ shape }) => shape.length !== 1))
      return;
    const sizes = new BigInt64Array(lists.flatMap(({ elements }) => [...(elements as BigInt64Array)]));
    return new Literal(sizes, 'int64', [sizes.length]);
  },
};

export function tryMove({ op, attributes, outputs }: Node, inputs: Frame): Literal | undefined {
  const areSizes = inputs.every((each) => each instanceof Literal && each.dtype === 'int64');
  return areSizes && outputs.length === 1 ? MOVES[op]?.(inputs as Literal[], attributes) : undefined;
}
