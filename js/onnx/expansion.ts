// Operators that are defined by others. The linker expands them, so that folding and fusion see only standard nodes.
import type { DType } from '../index.js';
import { Call } from './call.js';
import { malformed, within } from './errors.js';
import type { TensorProto } from './format/schema.js';
import { type Attribute, describeNode, type Id, type Node, OMITTED } from './graph.js';
import type { HostType, StringTable } from './host-values.js';
import { internalNode } from './ops/index.js';
import { HOST } from './values.js';

export type Attributes = Record<string, Attribute>;

/** Emits the nodes that compute an operator. It returns the list of its outputs, unless they are the last node's. */
export type Expansion = (node: Expander) => unknown;
export type Expansions = Record<string, Expansion>;

/** A list of parameters, which an attribute gives as numbers, as strings or as a tensor. */
export interface Table {
  values: readonly number[] | readonly string[];
  dtype: DType | 'string';
}

/** The attribute in which the linker notes the dtype of one that was a tensor. */
export const dtypeNote = (name: string): string => `${name} dtype`;

/** What an expansion needs from the linker. */
export interface Linkage {
  readonly strings: StringTable;
  newId(): Id;
  constant(table: Table, shape: number[]): Id;
  /** The tensor in the file that a value stands for, if it is a constant. */
  tensorOf(id: Id): TensorProto | undefined;
  hostTypeOf(id: Id): HostType | undefined;
  /** Notes that an operator cannot run on a GPU. */
  requireHostMemory(op: string): void;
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

  static expand(source: Node, expansion: Expansion, linkage: Linkage): Node[] {
    const expander = new Expander(source, linkage);
    const emitted = expander.#emitted;
    try {
      const results = expansion(expander);
      if (!Array.isArray(results)) return emitted.with(-1, { ...(emitted.at(-1) as Node), outputs: source.outputs });
      const pass = (id: Id, index: number) =>
        internalNode('Identity', [results[index] ?? malformed(`there is no output ${index}`)], [id]);
      return [...emitted, ...source.outputs.map(pass)];
    } catch (error) {
      throw within(describeNode(source), error);
    }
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

  /** The first of these attributes that has any items, or else an empty table. */
  table(names: readonly string[]): Table {
    const { attributes } = this.source;
    const name = names.find((each) => (attributes.get(each) as Table['values'] | undefined)?.length);
    if (!name) return { values: [], dtype: 'int64' };
    const plainType = /string/.test(name) ? 'string' : /int64|ints/.test(name) ? 'int64' : 'float32';
    const dtype = this.string(dtypeNote(name), plainType) as Table['dtype'];
    return { values: dtype === 'string' ? this.strings(name) : this.numbers(name), dtype };
  }

  /** A constant of strings, or else of numbers in `dtype`. */
  constant(values: Table['values'], dtype: Table['dtype'], shape = [values.length]): Id {
    return this.linkage.constant({ values, dtype: typeof values[0] === 'string' ? 'string' : dtype }, shape);
  }

  requireHostMemory(): void {
    this.linkage.requireHostMemory(this.source.op);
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
