// Every operator that a model may use, and those that loading puts into a graph.
import type { Expansion } from '../expansion.js';
import type { Attribute, Id, Node } from '../graph.js';
import type { Operator, Operators } from '../operator.js';
import { attention } from './attention.js';
import { blockQuantised } from './block-quantised.js';
import { casts } from './casts.js';
import { contrib, contribExpansions, contribParts } from './contrib/index.js';
import { control } from './control.js';
import { convolution } from './convolution.js';
import { creation } from './creation.js';
import { detection } from './detection.js';
import { elementwise } from './elementwise.js';
import { indexing } from './indexing.js';
import { internal } from './internal.js';
import { linearAlgebra } from './linalg.js';
import { losses } from './losses.js';
import { mlExpansions, mlParts } from './ml/index.js';
import { normalization } from './normalization.js';
import { packing } from './packing.js';
import { pooling } from './pooling.js';
import { quantised } from './quantised.js';
import { quantisedProductParts } from './quantised-parts.js';
import { random } from './random.js';
import { recurrent } from './recurrent.js';
import { reductions } from './reductions.js';
import { sampling } from './sampling.js';
import { sequences } from './sequences.js';
import { shapes } from './shapes.js';
import { signals } from './signals.js';
import { sorting } from './sorting.js';

export const LATEST_OPSET = 29;

function tableOf(...families: Operators[]): Map<string, Operator> {
  const entries = families.flatMap((family) => Object.entries(family));
  return new Map(entries.map(([op, each]) => [op, typeof each === 'function' ? { lower: each } : each]));
}

const OPERATORS = tableOf(
  attention,
  blockQuantised,
  casts,
  contrib,
  control,
  convolution,
  creation,
  detection,
  elementwise,
  indexing,
  losses,
  normalization,
  sorting,
  packing,
  pooling,
  linearAlgebra,
  quantised,
  random,
  recurrent,
  reductions,
  sampling,
  sequences,
  shapes,
  signals,
);
const INTERNAL = tableOf(internal, quantisedProductParts, contribParts, mlParts);
const EXPANSIONS = new Map(Object.entries({ ...contribExpansions, ...mlExpansions }));

/** An operator by its name, after its domain if that is not ONNX's own. */
export const findOperator = (op: string): Operator | undefined => OPERATORS.get(op);

/** The definition of an operator that is computed by others. */
export const findExpansion = (op: string): Expansion | undefined => EXPANSIONS.get(op);

/** A node that the loader inserts. */
export function internalNode(
  op: string,
  inputs: Id[],
  outputs: Id[],
  attributes: Record<string, Attribute> = {},
): Node {
  const operator = (INTERNAL.get(op) ?? OPERATORS.get(op)) as Operator;
  const settings = new Map(Object.entries(attributes));
  return { op, name: '', operator, opset: LATEST_OPSET, inputs, outputs, attributes: settings, graphs: new Map() };
}
