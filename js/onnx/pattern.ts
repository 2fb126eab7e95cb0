// Pattern matching on a graph's nodes.
import type { Tensor } from '../index.js';
import { type countUses, type Graph, type Id, type Node, OMITTED, producersOf } from './graph.js';
import type { Literal } from './values.js';
import type { Weights } from './weights.js';

/**
 * What a value must be. A name matches any value, but the same one wherever it recurs; a number matches a constant of
 * about that value; `[op, ...inputs]` matches a node's result; and `either` tries each of several.
 */
export type Pattern = string | number | readonly [string, ...Pattern[]] | { either: readonly Pattern[] };

export const either = (...patterns: Pattern[]): Pattern => ({ either: patterns });

const COMMUTATIVE = new Set(['Add', 'Mul']);

/** The named values and the nodes of a match so far. */
interface Found {
  ids: Readonly<Record<string, Id>>;
  nodes: readonly Node[];
}

export class Match {
  constructor(
    private readonly found: Found,
    private readonly weights: Weights,
    private readonly producers: ReadonlyMap<Id, Node>,
  ) {}

  /** The value of that name, or `OMITTED` if it was in an alternative that was not taken. */
  id(name: string): Id {
    return this.found.ids[name] ?? OMITTED;
  }

  /** The values of several names, which spaces separate. */
  ids(names: string): Id[] {
    return names.split(' ').map((name) => this.id(name));
  }

  /** The node that computes the value of that name. It need not be part of the match. */
  producer(name: string): Node | undefined {
    return this.producers.get(this.id(name));
  }

  nodes(op: string): Node[] {
    return this.found.nodes.filter((node) => node.op === op);
  }

  /** The value of that name, if it is a constant of one element. */
  scalar(name: string): number | undefined {
    return scalarOf(this.id(name), this.weights);
  }

  /** The value of that name, if it is a constant and is not trained. */
  fixed(name: string): Tensor | Literal | undefined {
    const value = this.weights.values[this.id(name)];
    return value && !Array.isArray(value) && this.weights.isFixed(this.id(name)) ? value : undefined;
  }

  /** The shape of that value, if it is a weight. */
  weightShape(name: string): number[] | undefined {
    const value = this.weights.values[this.id(name)];
    return value && !Array.isArray(value) ? value.shape : undefined;
  }

  /** A list that a node gives either as an attribute or as a constant input. */
  attributeOrInput(node: Node, name: string, index: number): unknown {
    return node.attributes.get(name) ?? this.weights.literal(node.inputs[index] ?? OMITTED)?.numbers();
  }
}

function scalarOf(id: Id, weights: Weights): number | undefined {
  const literal = weights.literal(id);
  return literal?.elements.length === 1 && literal.shape.length <= 1 ? literal.numbers()[0] : undefined;
}

export class Matcher {
  readonly #producers: Map<Id, Node>;

  constructor(
    graph: Graph,
    private readonly uses: ReturnType<typeof countUses>,
    private readonly weights: Weights,
  ) {
    this.#producers = producersOf(graph.nodes);
  }

  /** Every match of `pattern` at `root` whose intermediate values have no other users, unless `allowsSharing`. */
  *matches(pattern: Pattern, root: Node, allowsSharing = false): Generator<Match> {
    for (const found of this.#fit(pattern, root.outputs[0] ?? OMITTED, { ids: {}, nodes: [] })) {
      const nodes = [...new Set(found.nodes)];
      const usesInside = (id: Id) => nodes.flatMap(({ inputs }) => inputs).filter((input) => input === id).length;
      const isPrivate = (id: Id) => allowsSharing || id === OMITTED || this.uses.get(id) === usesInside(id);
      if (nodes.every((node) => node === root || node.outputs.every(isPrivate)))
        yield new Match(found, this.weights, this.#producers);
    }
  }

  *#fit(pattern: Pattern, id: Id, found: Found): Generator<Found> {
    if (typeof pattern === 'string') {
      if ((found.ids[pattern] ?? id) === id) yield { ...found, ids: { ...found.ids, [pattern]: id } };
    } else if (typeof pattern === 'number') {
      // Exporters round their constants, and some to float16.
      if (Math.abs((scalarOf(id, this.weights) ?? NaN) - pattern) <= 5e-4 * pattern) yield found;
    } else if ('either' in pattern) {
      for (const each of pattern.either) yield* this.#fit(each, id, found);
    } else {
      const [op, ...inputs] = pattern;
      const node = this.#producers.get(id);
      // No pattern allows for the explicit `broadcast` of opsets before 7.
      if (node?.op !== op || node.outputs[0] !== id || node.attributes.has('broadcast')) return;
      const grown = { ...found, nodes: [...found.nodes, node] };
      yield* this.#fitAll(inputs, node.inputs, grown);
      if (COMMUTATIVE.has(op)) yield* this.#fitAll(inputs, node.inputs.toReversed(), grown);
    }
  }

  *#fitAll([pattern, ...patterns]: Pattern[], [id = OMITTED, ...ids]: Id[], found: Found): Generator<Found> {
    if (pattern === undefined) yield found;
    else for (const next of this.#fit(pattern, id, found)) yield* this.#fitAll(patterns, ids, next);
  }
}
