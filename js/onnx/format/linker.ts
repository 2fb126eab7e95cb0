// Turns a decoded file into graphs: it resolves names, inlines functions, and lists all that we do not support.
import type { Device } from '../../index.js';
import { capabilities } from '../../runtime/devices.js';
import { fail, malformed, quoted } from '../errors.js';
import { dtypeNote, Expander, type Linkage } from '../expansion.js';
import {
  type Attribute,
  type Graph,
  graphsIn,
  type Id,
  type Node,
  OMITTED,
  type Port,
  topologicalSort,
} from '../graph.js';
import { HostPorts, type HostType } from '../host-values.js';
import { acceptsAttribute, refusedInput } from '../ops/attributes.js';
import { findExpansion, findOperator, internalNode, LATEST_OPSET } from '../ops/index.js';
import { withOwnStream } from '../ops/random.js';
import { Literal } from '../values.js';
import { Constants, tableOf } from './constants.js';
import { declaredHostType, inferHostTypes } from './host-types.js';
import {
  type AttributeProto,
  dtypeOf,
  type FunctionProto,
  type GraphProto,
  type ModelProto,
  type NodeProto,
  type OpsetProto,
  type SparseProto,
  STRING,
  type TensorProto,
  typeName,
  type ValueProto,
} from './schema.js';
import { isLoadable } from './tensors.js';

/** Functions can multiply a small file's size, so what they expand to is counted: nodes, edges and attributes. */
const MAX_PARTS = 1_000_000;
const MAX_NESTING = 32;

const TYPE_ATTRIBUTES = ['to', 'dtype', 'output_dtype', 'output_datatype', 'output_type'];
const [FLOAT_ATTRIBUTE, INT_ATTRIBUTE, STRING_ATTRIBUTE] = [1, 2, 3];

/** Stands in for an operator until it is expanded. */
const UNEXPANDED = { lower: () => [] };

/** The name scope of one graph, or of one call of a function. */
interface Context {
  names: Map<string, Id>;
  outer?: Context;
  opsets: Map<string, number>;
  /** The attributes that a function was called with. */
  arguments: Map<string, AttributeProto>;
  depth: number;
}

const domainOf = ({ domain = '' }: { domain?: string }): string => (domain === 'ai.onnx' ? '' : domain);
const qualified = (proto: NodeProto | FunctionProto): string => [domainOf(proto), proto.op].filter(Boolean).join('.');
const signatureOf = (proto: NodeProto | FunctionProto): string => `${qualified(proto)}:${proto.overload ?? ''}`;
const versionsOf = (opsets: OpsetProto[]) => opsets.map((opset) => [domainOf(opset), opset.version ?? 0] as const);

function plainValue({ type, float, int, string, floats, ints, strings }: AttributeProto): Attribute {
  // Writers that follow proto3 leave out a value of zero.
  if (type === FLOAT_ATTRIBUTE || type === INT_ATTRIBUTE) return float ?? int ?? 0;
  if (type === STRING_ATTRIBUTE) return string ?? '';
  return float ?? int ?? string ?? [floats, ints, strings].find((list) => list.length > 0) ?? [];
}

/** The tensor that a Constant gives as numbers. */
function literalOf(name: string, value: Attribute): Literal | undefined {
  const [numbers, shape] = typeof value === 'number' ? [[value], []] : [value as number[], [value.length]];
  if (/^value_floats?$/.test(name)) return new Literal(Float32Array.from(numbers), 'float32', shape);
  if (!/^value_ints?$/.test(name) || !Array.prototype.every.call(numbers, Number.isInteger)) return undefined;
  // The largest integer, which means "to the end", was rounded up to 2⁶³ when it became a number.
  const elements = BigInt64Array.from(numbers, (each) => BigInt(each) - BigInt(each === 2 ** 63));
  return new Literal(elements, 'int64', shape);
}

export class Linker {
  readonly initializers = new Map<Id, string>();
  /** The default value of each input that has an initializer. */
  readonly defaults = new Map<Id, Id>();
  readonly root: Graph;
  readonly hostPorts = new HostPorts();

  readonly #functions: Map<string, FunctionProto>;
  readonly #unsupported = new Set<string>();
  readonly #hostTypes = new Map<Id, HostType>();
  readonly #constants = new Constants(() => this.newId(), this.hostPorts.strings, this.#hostTypes);
  readonly #hostOnly = new Set<string>();
  #lastId = OMITTED;
  #parts = 0;

  constructor({ graph, opsets, functions, irVersion = 0 }: ModelProto) {
    this.#functions = new Map(functions.map((each) => [signatureOf(each), each]));
    const context = { names: new Map(), opsets: new Map(versionsOf(opsets)), arguments: new Map(), depth: 0 };
    // Until version 4, every initializer had to be listed as an input.
    this.root = this.#graph(graph, context, irVersion >= 4);
    this.#refuseUnsupported();
    this.#expand();
    this.#findHostPorts();
    this.#refuseUnsupported();
  }

  /** Every tensor in the file that the graphs use, or that an attribute gives. */
  get constants(): ReadonlyMap<TensorProto | Literal, Id> {
    return this.#constants.ids;
  }

  readonly newId = (): Id => ++this.#lastId;

  checkDevice(device: Device): void {
    if (this.#hostOnly.size === 0 || capabilities(device).hasHostMemory) return;
    fail('UNSUPPORTED', `the model needs what runs only on 'cpu': ${[...this.#hostOnly].sort().join(', ')}`);
  }

  #refuseUnsupported(): void {
    if (this.#unsupported.size === 0) return;
    fail('UNSUPPORTED', `the model needs what Tensorweft lacks: ${[...this.#unsupported].sort().join(', ')}`);
  }

  /** Expands the nodes in order, because an expansion can depend on whether its input is strings. */
  #expand(): void {
    const [constants, types] = [this.#constants, this.#hostTypes];
    const linkage: Linkage = {
      strings: this.hostPorts.strings,
      newId: this.newId,
      constant: (table, shape) => constants.addTable(table, shape),
      tensorOf: (id) => constants.tensors.get(id),
      hostTypeOf: (id) => types.get(id),
      requireHostMemory: (op) => this.#hostOnly.add(op),
    };
    for (const graph of graphsIn(this.root)) {
      graph.nodes = graph.nodes.flatMap((node) => {
        const expansion = findExpansion(node.op);
        const parts = expansion ? Expander.expand(node, expansion, linkage) : [node];
        if (!parts.every((part) => inferHostTypes(part, types))) {
          this.#unsupported.add(`${node.op} with these strings or maps`);
        }
        return parts;
      });
    }
  }

  /** Notes which inputs and outputs are strings or maps. To the planner they are tensors, of no stated dtype. */
  #findHostPorts(): void {
    for (const graph of graphsIn(this.root)) {
      for (const side of ['inputs', 'outputs'] as const) {
        for (const { id, info } of graph[side]) {
          const type = this.#hostTypes.get(id);
          if (!type) continue;
          const isSupported = graph === this.root && (side === 'inputs' || type.kind !== 'map');
          if (!isSupported) this.#unsupported.add(`the type of ${quoted(info.name)}`);
          this.hostPorts[side].set(info.name, type);
          Object.assign(info, { kind: 'tensor', dtype: null });
        }
      }
    }
  }

  #countParts(parts: number, { depth }: Context): void {
    this.#parts += parts;
    if (depth > MAX_NESTING) fail('LIMIT_EXCEEDED', `graphs and functions can nest at most ${MAX_NESTING} deep`);
    if (this.#parts > MAX_PARTS) {
      fail('LIMIT_EXCEEDED', `with functions inlined, a model can have ${MAX_PARTS} nodes, edges and attributes`);
    }
  }

  #define(name: string | undefined, { names }: Context, id = this.newId()): Id {
    if (!name) return OMITTED;
    if (names.has(name)) malformed(`the value ${quoted(name)} is defined twice`);
    names.set(name, id);
    return id;
  }

  #find(name: string | undefined, context: Context): Id {
    if (!name) return OMITTED;
    for (let level: Context | undefined = context; level; level = level.outer) {
      const id = level.names.get(name);
      if (id !== undefined) return id;
    }
    return malformed(`the value ${quoted(name)} is used but never defined`);
  }

  #checkType(code: number | undefined, allowsStrings = true): void {
    if (code && !dtypeOf(code) && !(allowsStrings && code === STRING))
      this.#unsupported.add(`the element type ${typeName(code)}`);
  }

  #constant(source: TensorProto | Literal): Id {
    if (!(source instanceof Literal) && !isLoadable(source)) this.#checkType(source.dataType);
    return this.#constants.add(source);
  }

  #sparse({ values, indices, dims }: SparseProto, nodes: Node[]): Id {
    if (!values || !indices) malformed('a sparse tensor lacks its values or its indices');
    const id = this.newId();
    nodes.push(internalNode('Densify', [this.#constant(values), this.#constant(indices)], [id], { shape: dims }));
    return id;
  }

  #port(id: Id, { name = '', type: outermost }: ValueProto, isInput = false): Port {
    if (id === OMITTED) malformed("a graph's input or output has no name");
    const container = outermost?.optional?.element ?? outermost;
    const type = container?.sequence?.element ?? container;
    // An output's host type is inferred, whatever the file declares.
    const hostType = isInput && type === outermost ? declaredHostType(type) : undefined;
    if (hostType) this.#hostTypes.set(id, hostType);
    const isHostOnly = type?.map || type?.tensor?.elementType === STRING;
    if (type?.sequence || type?.optional || (isInput && isHostOnly && !hostType)) {
      this.#unsupported.add(`the type of ${quoted(name)}`);
    }
    this.#checkType(type?.tensor?.elementType);
    const dims = type?.tensor?.shape?.dims;
    const shape = dims?.map(({ size = -1, name }) => (size >= 0 ? size : name || null)) ?? null;
    const [kind, dtype] = [container?.sequence ? 'sequence' : 'tensor', dtypeOf(type?.tensor?.elementType)] as const;
    return { id, info: { name, kind, dtype: dtype ?? null, shape, optional: Boolean(outermost?.optional) } };
  }

  #graph(proto: GraphProto, context: Context, allowsDefaults = false): Graph {
    const { initializers, sparseInitializers } = proto;
    this.#countParts(
      1 + proto.inputs.length + proto.outputs.length + initializers.length + sparseInitializers.length,
      context,
    );
    const nodes: Node[] = [];
    for (const tensor of initializers) {
      this.initializers.set(this.#define(tensor.name, context, this.#constant(tensor)), tensor.name ?? '');
    }
    for (const sparse of sparseInitializers) this.#define(sparse.values?.name, context, this.#sparse(sparse, nodes));

    const inputs = proto.inputs.flatMap((input) => {
      const fallback = context.names.get(input.name ?? '') ?? OMITTED;
      const hasDefault = fallback !== OMITTED && this.initializers.has(fallback);
      if (hasDefault && !allowsDefaults) return [];
      if (hasDefault) context.names.delete(input.name ?? '');
      const port = this.#port(this.#define(input.name, context), input, true);
      if (hasDefault) this.defaults.set(port.id, fallback);
      port.info.optional ||= hasDefault;
      return [port];
    });
    this.#body(proto.nodes, context, nodes);
    const outputs = proto.outputs.map((output) => this.#port(this.#find(output.name, context), output));
    return { inputs, outputs, nodes: topologicalSort(nodes) };
  }

  #body(protos: NodeProto[], context: Context, nodes: Node[]): void {
    const outputs = protos.map((proto) => {
      this.#countParts(1 + proto.inputs.length + proto.outputs.length + proto.attributes.length, context);
      return proto.outputs.map((name) => this.#define(name, context));
    });
    for (const [index, proto] of protos.entries()) this.#node(proto, outputs[index] ?? [], context, nodes);
  }

  #node(proto: NodeProto, outputs: Id[], context: Context, nodes: Node[]): void {
    const inputs = proto.inputs.map((name) => this.#find(name, context));
    const given = new Map<string, AttributeProto>();
    for (const attribute of proto.attributes) {
      const value = attribute.reference ? context.arguments.get(attribute.reference) : attribute;
      if (value) given.set(attribute.name ?? '', value);
    }
    const callee = this.#functions.get(signatureOf(proto));
    if (callee) {
      this.#inline(callee, { inputs, outputs, given }, context, nodes);
      return;
    }

    const op = qualified(proto);
    const [operator, expansion] = [findOperator(op), findExpansion(op)];
    const isKnown = Boolean(operator ?? expansion);
    for (const [index, id] of inputs.entries()) {
      const name = id !== OMITTED && refusedInput(op, index);
      if (name) this.#unsupported.add(`the input ${quoted(name)} of ${op}`);
    }
    const [attributes, graphs] = [new Map<string, Attribute>(), new Map<string, Graph>()];
    for (const [name, attribute] of given) {
      const { graph, sparse, tensor } = attribute;
      const value = plainValue(attribute);
      const constant = tensor ?? (op === 'Constant' ? literalOf(name, value) : undefined);
      if (TYPE_ATTRIBUTES.includes(name)) this.#checkType(attribute.int, op === 'Cast');
      if (isKnown && !acceptsAttribute(op, name, value))
        this.#unsupported.add(`the attribute ${quoted(name)} of ${op}`);
      // A tensor among the attributes becomes a list for an expansion, and otherwise one more input.
      if (tensor && expansion) {
        this.#checkType(tensor.dataType);
        const { values, dtype } = tableOf(tensor);
        attributes.set(name, values).set(dtypeNote(name), dtype);
      } else if (op === 'Constant' && /^value_strings?$/.test(name)) {
        const values = [value].flat().map(String);
        inputs.push(this.#constants.addTable({ values, dtype: 'string' }, Array.isArray(value) ? [values.length] : []));
      } else if (constant) inputs.push(this.#constant(constant));
      else if (sparse) inputs.push(this.#sparse(sparse, nodes));
      else if (!graph) attributes.set(name, value);
      else
        graphs.set(
          name,
          this.#graph(graph, { ...context, names: new Map(), outer: context, depth: context.depth + 1 }),
        );
    }

    const opset = context.opsets.get(domainOf(proto));
    if (!isKnown) this.#unsupported.add(quoted(op));
    else if (!opset) malformed(`the model does not say which opset ${op} is from; is the file complete?`);
    else if (opset > LATEST_OPSET) this.#unsupported.add(`opset ${opset} (the latest is ${LATEST_OPSET})`);
    else {
      // A Dropout with no `training_mode` input draws nothing, and should not keep the graph from compiling.
      const isSeeded = attributes.has('seed') && (op !== 'Dropout' || inputs.length > 2);
      const lowering = operator && isSeeded ? withOwnStream(operator) : (operator ?? UNEXPANDED);
      nodes.push({ op, name: proto.name ?? '', operator: lowering, opset, inputs, outputs, attributes, graphs });
    }
  }

  #inline(
    callee: FunctionProto,
    { inputs, outputs, given }: { inputs: Id[]; outputs: Id[]; given: Map<string, AttributeProto> },
    caller: Context,
    nodes: Node[],
  ): void {
    const context: Context = {
      names: new Map(callee.inputs.map((name, index) => [name, inputs[index] ?? OMITTED])),
      opsets: new Map([...caller.opsets, ...versionsOf(callee.opsets)]),
      arguments: new Map([...callee.defaults.map((each) => [each.name ?? '', each] as const), ...given]),
      depth: caller.depth + 1,
    };
    this.#countParts(context.names.size + context.opsets.size + context.arguments.size, context);
    this.#body(callee.nodes, context, nodes);
    for (const [index, id] of outputs.entries()) {
      if (id !== OMITTED) nodes.push(internalNode('Identity', [this.#find(callee.outputs[index], context)], [id]));
    }
  }
}
