// Exporters compute a Reshape's or an Expand's sizes from one tensor's shape, in as many as twenty nodes. Such nodes
// become one step, so that a run looks up their results together.
import { type Id, type Node, OMITTED, usesOf } from './graph.js';
import type { HostMemo } from './host-memo.js';
import { hostStep, runStep, type Step } from './step.js';
import { functionOf } from './subexpressions.js';
import type { Frame, Value } from './values.js';
import type { Weights } from './weights.js';

/** For each step that reads a shape, itself and the host steps that depend only on that shape and on constants. */
function groupByShape(steps: readonly Step[], weights: Weights): Map<Step, Step[]> {
  const [groups, groupOfValue] = [new Map<Step, Step[]>(), new Map<Id, Step[]>()];
  for (const step of steps.filter(({ isOnHost }) => isOnHost)) {
    const { operator, inputs, outputs } = step.node;
    const sources = inputs.filter((id) => id !== OMITTED && !weights.literal(id)).map((id) => groupOfValue.get(id));
    let group = sources.every((each) => each === sources[0]) ? sources[0] : undefined;
    if (!group && operator.shapeOnly && inputs.length === 1 && sources.length === 1) group = [];
    if (!group) continue;
    groups.set(step, group);
    group.push(step);
    for (const id of outputs) if (id !== OMITTED) groupOfValue.set(id, group);
  }
  return groups;
}

/** One step for a group. It runs the group on a small frame of its own, whose ids are the same in every layer. */
function merged(group: Step[], isUsedOutside: (id: Id) => boolean, weights: Weights, memo: HostMemo): Step {
  const { node: first } = group[0] as Step;
  const ids = [...new Set([OMITTED, ...group.flatMap(({ node }) => [...node.inputs, ...node.outputs])])];
  const positions = new Map(ids.map((id, position) => [id, position]));
  const local = (list: Id[]) => list.map((id) => positions.get(id) as Id);
  const steps = group.map((step) => ({
    ...step,
    node: { ...step.node, inputs: local(step.node.inputs), outputs: local(step.node.outputs) } satisfies Node,
  }));
  const outputs = group.flatMap(({ node }) => node.outputs).filter((id) => id !== OMITTED && isUsedOutside(id));
  const [constants, results] = [ids.map((id) => weights.literal(id)), local(outputs)];

  const compute = ([source]: Frame): Value[] => {
    const frame: Frame = [undefined, source, ...constants.slice(2)];
    for (const step of steps) runStep(step, frame);
    return results.map((id) => frame[id] ?? null);
  };
  const definition = JSON.stringify([
    steps.map(({ node }) => [functionOf(node), node.inputs]),
    constants.map((each) => each?.key),
    results,
  ]);
  return hostStep({ ...first, outputs }, memo.ofShape(definition, compute));
}

/** `steps`, with each function of one shape as a single step. `results` are needed after them. */
export function mergeShapeFunctions(steps: readonly Step[], results: Id[], weights: Weights, memo: HostMemo): Step[] {
  const groups = groupByShape(steps, weights);
  const groupOfValue = new Map([...groups].flatMap(([{ node }, group]) => node.outputs.map((id) => [id, group])));
  const usedOutside = new Set([
    ...results,
    ...steps.flatMap((step) => usesOf(step.node).filter((id) => groupOfValue.get(id) !== groups.get(step))),
  ]);
  return steps.flatMap((step) => {
    const group = groups.get(step);
    if (!group) return [step];
    return group[0] === step ? [merged(group, (id) => usedOutside.has(id), weights, memo)] : [];
  });
}
