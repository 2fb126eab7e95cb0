// Readable names for the parameters that an exporter has only numbered, such as `onnx::MatMul_811`.
import { type Graph, graphsIn, type Id, type Node } from './graph.js';

/** What PyTorch's two exporters and the graph optimisers call the constants that they make. */
const NUMBERED = /^(onnx::\w+|val|_v|const_fold_opt_|(permute|t|transpose)(?=_\d|$))?_?\d*$/;

const AFFINE = ['', 'weight', 'bias'];
const RECURRENT = ['', 'weight_ih', 'weight_hh', 'bias'];

/** What PyTorch calls each input of an operator. */
const ROLES = new Map(
  Object.entries({
    Add: ['bias', 'bias'],
    BatchNormalization: AFFINE,
    Conv: AFFINE,
    ConvTranspose: AFFINE,
    Gather: ['weight'],
    Gemm: AFFINE,
    GroupNormalization: AFFINE,
    GRU: RECURRENT,
    InstanceNormalization: AFFINE,
    LayerNormalization: AFFINE,
    LSTM: RECURRENT,
    MatMul: ['weight', 'weight'],
    Mul: ['weight', 'weight'],
    PRelu: AFFINE,
    RMSNormalization: AFFINE,
    RNN: RECURRENT,
  }),
);

/** The module that made a node: `/layer1/layer1.0/conv1/Conv` gives `layer1.0.conv1`. */
function moduleInName({ name }: Node): string | undefined {
  if (!name.includes('/')) return undefined;
  const scopes = name.split('/').slice(0, -1).filter(Boolean);
  // A container is repeated in the scopes of its children.
  return scopes.filter((each, index) => !scopes[index + 1]?.startsWith(`${each}.`)).join('.');
}

/** A distinct path for each parameter. One whose name is readable, or whose nodes say nothing more, keeps its name. */
export function parameterPaths(root: Graph, names: ReadonlyMap<Id, string>): Map<Id, string> {
  const firstUses = new Map<Id, Node>();
  for (const node of graphsIn(root).flatMap(({ nodes }) => nodes)) {
    for (const id of node.inputs) if (!firstUses.has(id)) firstUses.set(id, node);
  }

  /** A bias usually keeps its name, whether it is an input of the node or is added to its result. */
  const moduleOfBias = (node: Node): string | undefined => {
    const next = firstUses.get(node.outputs[0] as Id);
    const operands = [...node.inputs, ...(next?.op === 'Add' ? next.inputs : [])];
    return operands.map((id) => /^(.+)\.bias$/.exec(names.get(id) ?? '')?.[1]).find(Boolean);
  };
  const describe = (id: Id, node: Node): string | undefined => {
    const module = moduleInName(node) ?? moduleOfBias(node);
    const role = ROLES.get(node.op)?.[node.inputs.indexOf(id)] || node.op.toLowerCase();
    return module === undefined ? undefined : [module, role].filter(Boolean).join('.');
  };

  const taken = new Set(names.values());
  const nextSuffix = new Map<string, number>();
  const distinct = (path: string): string => {
    let [candidate, suffix] = [path, nextSuffix.get(path) ?? 1];
    while (taken.has(candidate)) candidate = `${path}_${suffix++}`;
    nextSuffix.set(path, suffix);
    taken.add(candidate);
    return candidate;
  };
  return new Map(
    Array.from(names, ([id, name]) => {
      const node = firstUses.get(id);
      const path = node && NUMBERED.test(name) ? describe(id, node) : undefined;
      return [id, path ? distinct(path) : name];
    }),
  );
}
