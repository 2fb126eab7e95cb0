// Reads both of ONNX's encodings of tree ensembles into the tables of `Forest` in cpp/nn/onnx_ml.h, and validates them.
import { malformed, quoted } from '../../errors.js';
import type { Expander } from '../../expansion.js';
import { item } from '../../lists.js';

/** A link is the index of a node, or the bitwise complement of that of a leaf. */
export interface Forest {
  roots: number[];
  /** Four numbers for each node: its feature, the outcomes that pass its test, and its links for failing and passing. */
  nodes: number[];
  splits: number[];
  members: number[];
  leaves: number[];
  targets: number[];
  weights: number[];
  /** How many features a row must have. */
  featureCount: number;
}

const [LESS, EQUAL, GREATER, MISSING, MEMBERSHIP] = [1, 2, 4, 8, 16];
const NODE_SIZE = 4;

/** The outcomes that pass each kind of test, in the order in which TreeEnsemble numbers them. */
const TESTS = new Map([
  ['BRANCH_LEQ', LESS | EQUAL],
  ['BRANCH_LT', LESS],
  ['BRANCH_GTE', GREATER | EQUAL],
  ['BRANCH_GT', GREATER],
  ['BRANCH_EQ', EQUAL],
  ['BRANCH_NEQ', LESS | GREATER | MISSING],
  ['BRANCH_MEMBER', EQUAL | MEMBERSHIP],
]);

const numbersOf = (node: Expander, name: string): readonly number[] =>
  node.table([name, `${name}_as_tensor`]).values as number[];

/** Lists that must be equally long. */
function columnsOf<const Names extends string[]>(node: Expander, ...names: Names) {
  const columns = names.map((name) => numbersOf(node, name));
  if (columns.some(({ length }) => length !== columns[0]?.length)) malformed(`${names.join(', ')} differ in length`);
  return columns as { [Index in keyof Names]: readonly number[] };
}

const isIndex = (value: number, count: number): boolean => Number.isInteger(value) && value >= 0 && value < count;

const checkedIndex = (value: number, count: number, what: string): number =>
  isIndex(value, count) ? value : malformed(`there is no ${what} ${value}`);

function addNode(forest: Forest, feature: number, test: number, split: number, tracksTrue: unknown, links: number[]) {
  // Every number differs from a threshold of NaN, and none is less or greater.
  const isUnordered = Number.isNaN(split);
  const passes = isUnordered ? (test & MISSING ? test | EQUAL : 0) : test;
  forest.nodes.push(checkedIndex(feature, 2 ** 31, 'feature'), passes | (tracksTrue ? MISSING : 0), ...links);
  forest.splits.push(split);
  forest.featureCount = Math.max(forest.featureCount, feature + 1);
}

const emptyForest = (): Forest => ({
  ...{ roots: [], nodes: [], splits: [], members: [] },
  ...{ leaves: [], targets: [], weights: [], featureCount: 0 },
});

/** A walk must end at a leaf. Nodes are removed once nothing links to them, which leaves only those in cycles. */
function checkAcyclic({ nodes, splits }: Forest): void {
  const linksOf = (index: number) => nodes.slice(NODE_SIZE * index + 2, NODE_SIZE * (index + 1));
  const parents = new Int32Array(splits.length);
  for (const index of splits.keys()) for (const link of linksOf(index)) if (link >= 0) (parents[link] as number)++;
  const removed = [...splits.keys()].filter((index) => parents[index] === 0);
  for (const index of removed) {
    for (const link of linksOf(index)) if (link >= 0 && --(parents[link] as number) === 0) removed.push(link);
  }
  if (removed.length < splits.length) malformed('a tree has a cycle');
}

/** The encoding of TreeEnsemble, in which links are positions already and each leaf has one weight. */
export function indexedForest(node: Expander, targetCount: number): Forest {
  const [features, modes, splits, ...branches] = columnsOf(
    node,
    ...(['nodes_featureids', 'nodes_modes', 'nodes_splits'] as const),
    ...(['nodes_falseleafs', 'nodes_falsenodeids', 'nodes_trueleafs', 'nodes_truenodeids'] as const),
  );
  const [targets, weights] = columnsOf(node, 'leaf_targetids', 'leaf_weights');
  const tracksTrue = numbersOf(node, 'nodes_missing_value_tracks_true');
  const forest = emptyForest();
  forest.roots = numbersOf(node, 'tree_roots').map((root) => checkedIndex(root, features.length, 'node'));
  forest.members = [...numbersOf(node, 'membership_values'), NaN];
  forest.leaves = [...targets.keys(), targets.length];
  forest.targets = targets.map((target) => checkedIndex(target, targetCount, 'target'));
  forest.weights = [...weights];

  const tests = [...TESTS.values()];
  let nextSet = 0;
  const takeSet = () => {
    const start = checkedIndex(nextSet, forest.members.length, 'set of members at');
    while (!Number.isNaN(forest.members[nextSet++]));
    return start;
  };
  for (const [index, feature] of features.entries()) {
    const links = [0, 2].map((side) => {
      const [isLeaf, position] = [item(item(branches, side), index), item(item(branches, side + 1), index)];
      return isLeaf ? ~checkedIndex(position, targets.length, 'leaf') : checkedIndex(position, features.length, 'node');
    });
    const test = item(tests, checkedIndex(item(modes, index), tests.length, 'mode'));
    addNode(forest, feature, test, test & MEMBERSHIP ? takeSet() : item(splits, index), tracksTrue[index], links);
  }
  checkAcyclic(forest);
  return forest;
}

/** The older encoding, in which a tree and a node have ids, and the weights' attributes start with `prefix`. */
export function labelledForest(node: Expander, prefix: 'class' | 'target', targetCount: number): Forest {
  const [treeIds, nodeIds, features, splits, falseIds, trueIds] = columnsOf(
    node,
    ...(['nodes_treeids', 'nodes_nodeids', 'nodes_featureids', 'nodes_values'] as const),
    ...(['nodes_falsenodeids', 'nodes_truenodeids'] as const),
  );
  const [modes, tracksTrue] = [node.strings('nodes_modes', []), numbersOf(node, 'nodes_missing_value_tracks_true')];
  const forest = emptyForest();

  // Each tree's links by node id. The first node of a tree is its root.
  const trees = new Map<number, Map<number, number>>();
  let [branchCount, leafCount] = [0, 0];
  for (const [index, treeId] of treeIds.entries()) {
    const link = item(modes, index) === 'LEAF' ? ~leafCount++ : branchCount++;
    const [tree = new Map(), id] = [trees.get(treeId), item(nodeIds, index)];
    if (tree.has(id)) malformed(`tree ${treeId} has node ${id} twice`);
    if (tree.set(id, link).size > 1) continue;
    trees.set(treeId, tree);
    forest.roots.push(link);
  }
  const linkTo = (treeId: number, id: number) =>
    trees.get(treeId)?.get(id) ?? malformed(`tree ${treeId} has no node ${id}`);

  for (const [index, treeId] of treeIds.entries()) {
    const mode = item(modes, index);
    if (mode === 'LEAF') continue;
    const test = TESTS.get(mode) ?? MEMBERSHIP;
    if (test & MEMBERSHIP) malformed(`there is no mode ${quoted(mode)}`);
    const links = [linkTo(treeId, item(falseIds, index)), linkTo(treeId, item(trueIds, index))];
    addNode(forest, item(features, index), test, item(splits, index), tracksTrue[index], links);
  }
  checkAcyclic(forest);

  const names = [`${prefix}_treeids`, `${prefix}_nodeids`, `${prefix}_ids`, `${prefix}_weights`] as const;
  const [entryTrees, entryNodes, targets, weights] = columnsOf(node, ...names);
  const leafOf = entryTrees.map((treeId, entry) => ~linkTo(treeId, item(entryNodes, entry)));
  // Old converters gave weights to branches too, which no walk ends at.
  const entries = [...leafOf.keys()].filter((entry) => item(leafOf, entry) >= 0);
  entries.sort((a, b) => item(leafOf, a) - item(leafOf, b));
  for (const entry of entries) {
    while (forest.leaves.length <= item(leafOf, entry)) forest.leaves.push(forest.targets.length);
    forest.targets.push(checkedIndex(item(targets, entry), targetCount, prefix));
    forest.weights.push(item(weights, entry));
  }
  while (forest.leaves.length <= leafCount) forest.leaves.push(forest.targets.length);
  return forest;
}
