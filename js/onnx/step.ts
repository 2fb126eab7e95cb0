import { Tensor } from '../index.js';
import type { Subgraph } from './call.js';
import { evaluate } from './evaluate.js';
import { type Id, type Node, OMITTED } from './graph.js';
import { sameItems } from './lists.js';
import { HOST, Literal, release, type Target, type Value } from './values.js';

/** The values of one run, by id. */
export type Frame = (Value | undefined)[];

/** A part of a plan: one eager step, or a segment. */
export interface Stage {
  run(frame: Frame): void;
  warmup?(frame: Frame): Promise<void>;
  dispose?(): void;
}

export function releaseAll(frame: Frame, ids: readonly Id[]): void {
  for (const id of ids) {
    // A literal may alias a constant, whose device copy belongs to the model.
    if (!(frame[id] instanceof Literal)) release(frame[id]);
    frame[id] = undefined;
  }
}

/** A node, with where it runs and which values die after it. */
export class Step implements Stage {
  /** The values that nothing needs after this. */
  readonly frees: Id[] = [];
  #last: { inputs: Frame; outputs: Value[] } | undefined;

  constructor(
    readonly node: Node,
    readonly target: Target,
    private readonly subgraph?: (name: string, frame: Frame) => Subgraph | undefined,
  ) {}

  run(frame: Frame): void {
    const { node, target, subgraph } = this;
    const inputs = node.inputs.map((id) => frame[id]);
    const outputs =
      target === HOST ? this.#memoized(inputs) : evaluate(node, inputs, target, (name) => subgraph?.(name, frame));
    node.outputs.forEach((id, index) => {
      if (id !== OMITTED) frame[id] = outputs[index];
    });
    releaseAll(frame, this.frees);
  }

  /**
   * Most of a graph's shape arithmetic is the same from one run to the next, even in a decoder. An unchanged result
   * keeps its identity, so later steps can skip their work after comparing references.
   */
  #memoized(inputs: Frame): Value[] {
    const last = this.#last;
    if (last && sameItems(inputs, last.inputs)) return last.outputs;
    const outputs = evaluate(this.node, inputs, HOST).map((value, index) => {
      const before = last?.outputs[index];
      return value instanceof Literal && before instanceof Literal && before.equals(value) ? before : value;
    });
    this.#last = { inputs: inputs.map((value) => (value instanceof Tensor ? undefined : value)), outputs };
    return outputs;
  }
}
