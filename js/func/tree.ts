// The transforms take and give trees: arrays, plain objects and Maps, nested to any depth, with tensors as leaves.
import { describe, TensorweftError } from '../errors.js';
import { refuse } from '../ops/parameters.js';
import { isMap, isPlainObject } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';

/** A tree with the structure of `T`, and `Leaf` in place of each tensor. */
export type TreeOf<T, Leaf = Tensor> = T extends Tensor
  ? Leaf
  : T extends ReadonlyMap<infer Key, infer Value>
    ? Map<Key, TreeOf<Value, Leaf>>
    : { -readonly [Key in keyof T]: TreeOf<T[Key], Leaf> };

const MAX_DEPTH = 32;

/** A container's children by key, or null for a leaf. */
function childrenOf(node: unknown): Map<unknown, unknown> | null {
  if (Array.isArray(node)) return new Map(node.entries());
  return isMap(node) ? node : isPlainObject(node) ? new Map(Object.entries(node)) : null;
}

function rebuilt(node: unknown, entries: [unknown, unknown][]): unknown {
  if (isMap(node)) return new Map(entries);
  if (!Array.isArray(node)) return Object.fromEntries(entries);
  const list = entries.map(([, child]) => child);
  // A named tuple is an array whose further properties repeat its items.
  for (const name of Object.getOwnPropertyNames(node).slice(node.length + 1))
    Object.defineProperty(list, name, { value: list[node.indexOf(Reflect.get(node, name))] });
  return list;
}

/**
 * A copy of `tree` with each leaf changed. `labels` is a tree with the same keys, which may stop short: a label that
 * stands where `tree` has a container goes to every leaf inside that.
 */
export function mapTree(
  caller: string,
  tree: unknown,
  change: (leaf: unknown, label: unknown) => unknown,
  labels?: unknown,
  depth = 0,
): unknown {
  const [children, childLabels] = [childrenOf(tree), childrenOf(labels)];
  if (childLabels && (children?.size !== childLabels.size || [...children.keys()].some((key) => !childLabels.has(key))))
    refuse(caller, `${describe(labels)} does not have the structure of ${describe(tree)}`);
  if (!children) return change(tree, labels);
  if (depth > MAX_DEPTH)
    throw new TensorweftError(
      'LIMIT_EXCEEDED',
      `${caller}: a value contains itself, or is nested over ${MAX_DEPTH} deep`,
    );
  return rebuilt(
    tree,
    Array.from(children, ([key, child]) => [
      key,
      mapTree(caller, child, change, childLabels ? childLabels.get(key) : labels, depth + 1),
    ]),
  );
}

/** The tensors of a tree, in order. If `role` is given, it names the tree in the error for any other leaf. */
export function leavesOf(caller: string, tree: unknown, role?: string): Tensor[] {
  const leaves: Tensor[] = [];
  mapTree(caller, tree, (leaf) => {
    if (leaf instanceof Tensor) leaves.push(leaf);
    else if (role) refuse(caller, `${role} must hold only tensors, but holds ${describe(leaf)}`);
  });
  return leaves;
}

/** A copy of `tree` with `leaves`, in order, in place of its tensors. */
export function withLeaves<T>(tree: T, leaves: readonly unknown[]): T {
  let next = 0;
  return mapTree('func', tree, (leaf) => (leaf instanceof Tensor ? leaves[next++] : leaf)) as T;
}

/** The tensors of `tree` in the order of those of `model`, whose structure and shapes it must have. */
export function leavesLike(caller: string, model: unknown, tree: unknown, role: string): Tensor[] {
  const leaves: Tensor[] = [];
  const take = (expected: unknown, leaf: unknown) => {
    if (!(leaf instanceof Tensor)) refuse(caller, `${role} must hold only tensors, but holds ${describe(leaf)}`);
    const [wanted, found] = [(expected as Tensor).shape.join(', '), leaf.shape.join(', ')];
    if (wanted !== found)
      throw new TensorweftError('SHAPE_MISMATCH', `${caller}: ${role} has shape [${found}] in place of [${wanted}]`);
    leaves.push(leaf);
  };
  mapTree(caller, model, take, tree);
  if (leaves.length !== leavesOf(caller, tree).length) refuse(caller, `${role} has too few tensors`);
  return leaves;
}
