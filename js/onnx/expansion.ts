// Operators that are defined by others. The linker expands them, so that folding and fusion see only standard nodes.
import { Call } from './call.js';
import { malformed, within } from './errors.js';
import type { TensorProto } from './format/schema.js';
import { type Attribute, describeNode, type Id, type Node, OMITTED } from './graph.js';
import { internalNode } from './ops/index.js';
import { HOST, type Literal } from './values.js';

export type Attributes = Record<string, Attribute>;

/** Emits the nodes that compute an operator. The last of them takes over its outputs. */
export type Expansion = (node: Expander) => unknown;
export type Expansions = Record<string, Expansion>;

/** What an expansion needs from the linker. */
export interface Linkage {
  newId(): Id;
  constant(value: Literal): Id;
  /** The tensor in the file that a value stands for, if it is a constant. */
  tensorOf(id: Id): TensorProto | undefined;
}

/** A node that is being expanded. It has attributes as a `Call` does, but its inputs are only ids. */
export class Expander extends Call {
  readonly #emitted: Node[] = [];

  private constructor(
    private readonly source: Node,
    readonly linkage: Linkage,
  ) {
    super(source, [], HOST);
  }

  static expand(given: Omit<Node, 'operator'>, expansion: Expansion, linkage: Linkage): Node[] {
    const source = given as Node;
    const expander = new Expander(source, linkage);
    try {
      expansion(expander);
    } catch (error) {
      throw within(describeNode(source), error);
    }
    const last = expander.#emitted.pop() as Node;
    return [...expander.#emitted, { ...last, outputs: source.outputs }];
  }

  get ids(): readonly Id[] {
    return this.source.inputs;
  }

  id(index: number): Id {
    return this.optionalId(index) || malformed(`input ${index} is missing`);
  }

  optionalId(index: number): Id {
    return this.ids[index] ?? OMITTED;
  }

  /** The node's attributes, to pass on. */
  get attributes(): Attributes {
    return Object.fromEntries(this.source.attributes);
  }

  /** Adds a node with `count` outputs, and returns them. */
  emitMany(count: number, op: string, inputs: readonly Id[], attributes?: Attributes, opset?: number): Id[] {
    const outputs = Array.from({ length: count }, () => this.linkage.newId());
    const node = internalNode(op, [...inputs], outputs, attributes);
    this.#emitted.push({ ...node, name: this.source.name, opset: opset ?? node.opset });
    return outputs;
  }

  emit(op: string, inputs: readonly Id[], attributes?: Attributes, opset?: number): Id {
    return this.emitMany(1, op, inputs, attributes, opset)[0] as Id;
  }

  /** Adds an optional input to a value. */
  plusInput(value: Id, index: number): Id {
    return this.optionalId(index) ? this.emit('Add', [value, this.id(index)]) : value;
  }
}
