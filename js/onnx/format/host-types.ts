// Follows strings and maps through a graph, and finds the nodes that would take their encodings for numbers.
import { type Id, type Node, OMITTED } from '../graph.js';
import type { HostType } from '../host-values.js';
import { dtypeOf, INT32, STRING, type TypeProto } from './schema.js';

export const STRINGS: HostType = { kind: 'strings' };

/** The operators that only move the elements of their first input. */
const MOVERS = new Set(
  (
    'Compress Constant Expand ExtractFeatures Flatten Gather GatherElements GatherND Identity Reshape Slice Split ' +
    'Squeeze Tile Transpose Unsqueeze'
  ).split(' '),
);

const isCastToStrings = ({ op, attributes }: Node): boolean => op === 'Cast' && attributes.get('to') === STRING;

/** The inputs that may be strings if they all are, and whether the outputs then are too. */
function stringRule(node: Node): [data: Id[], givesStrings: boolean] {
  const { op, inputs } = node;
  if (MOVERS.has(op) || isCastToStrings(node)) return [inputs.slice(0, 1), true];
  if (op === 'Concat') return [inputs, true];
  if (op === 'Where') return [inputs.slice(1), true];
  return [['Equal', 'FindKeys', 'Shape', 'Size'].includes(op) ? inputs : [], false];
}

/** The host type that an input is declared with, if it has one that is supported. */
export function declaredHostType(type: TypeProto | undefined): HostType | undefined {
  if (type?.tensor?.elementType === STRING) return STRINGS;
  const dtype = dtypeOf(type?.map?.value?.tensor?.elementType);
  return dtype && { kind: 'map', hasStringKeys: type?.map?.keyType === STRING, dtype };
}

/**
 * Adds the types of a node's outputs to `types`, and returns whether it can take those of its inputs. A cast from
 * strings to strings becomes one from `int32` to `int32`.
 */
export function inferHostTypes(node: Node, types: Map<Id, HostType>): boolean {
  const { op, inputs, outputs, attributes } = node;
  const give = (type: HostType | undefined, ids = outputs) => {
    for (const id of ids) if (type && id !== OMITTED) types.set(id, type);
    return true;
  };
  if (op === 'Identity') return give(types.get(inputs[0] ?? OMITTED));
  if (op === 'MapRows') return give(attributes.get('strings') ? STRINGS : undefined, outputs.slice(0, 1));

  const hosted = inputs.filter((id) => types.has(id));
  if (hosted.length === 0) {
    if (op === 'ZipMap') give({ kind: 'maps', labels: attributes.get('labels') as string[] | number[] });
    return !isCastToStrings(node);
  }
  const [data, givesStrings] = stringRule(node);
  if (hosted.length !== data.length || !data.every((id) => types.get(id) === STRINGS)) return false;
  if (isCastToStrings(node)) node.attributes = new Map([['to', INT32]]);
  return give(givesStrings ? STRINGS : undefined);
}
