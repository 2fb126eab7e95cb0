import type { Subgraph } from './call.js';
import { evaluate, evaluateInTask } from './evaluate.js';
import { type Id, type Node, OMITTED, usesOf } from './graph.js';
import { isPauseDue, pause, type Task } from './task.js';
import { type Frame, Literal, release, type Target, type Value } from './values.js';

/** A part of a plan: one eager step, or a segment. */
export interface Stage {
  run(frame: Frame): Task;
  warmup?(frame: Frame): Promise<void>;
  dispose?(): void;
}

/** One of a node's graphs, which reads the values that it captures from `frame`. */
export type FindSubgraph = (name: string, frame: Frame) => Subgraph | undefined;

/** A node, with where it runs and which values die after it. */
export interface Step {
  readonly node: Node;
  readonly isOnHost: boolean;
  readonly evaluate: (inputs: Frame) => Value[];
  /** The values that nothing needs after this. */
  readonly frees: readonly Id[];
}

export const deviceStep = (node: Node, target: Target): Step => ({
  node,
  isOnHost: false,
  evaluate: (inputs) => evaluate(node, inputs, target),
  frees: [],
});

export const hostStep = (node: Node, evaluate: Step['evaluate']): Step => ({
  node,
  isOnHost: true,
  evaluate,
  frees: [],
});

export const countDeviceSteps = (steps: readonly Step[]): number => steps.filter(({ isOnHost }) => !isOnHost).length;

/** The same steps, each of which frees those of `mortals` that it is the last to use. */
export function withFrees(steps: readonly Step[], mortals: Iterable<Id>): Step[] {
  const alive = new Set(mortals);
  const reversed = steps
    .toReversed()
    .map((step) => ({ ...step, frees: usesOf(step.node).filter((id) => alive.delete(id)) }));
  return reversed.reverse();
}

export function releaseAll(frame: Frame, ids: readonly Id[]): void {
  for (const id of ids) {
    // A literal may alias a constant, whose device copy belongs to the model.
    if (!(frame[id] instanceof Literal)) release(frame[id]);
    frame[id] = undefined;
  }
}

export const inputsOf = ({ node }: Step, frame: Frame): Frame => node.inputs.map((id) => frame[id]);

function store({ node, frees }: Step, outputs: Value[], frame: Frame): void {
  for (let index = 0; index < outputs.length; index++) {
    const id = node.outputs[index] as Id;
    if (id !== OMITTED) frame[id] = outputs[index];
  }
  releaseAll(frame, frees);
}

export function runStep(step: Step, frame: Frame): void {
  store(step, step.evaluate(inputsOf(step, frame)), frame);
}

/** Runs steps one by one. `observe` sees each just before it runs. */
export function* runSteps(steps: readonly Step[], frame: Frame, observe?: (step: Step) => void): Task {
  for (const step of steps) {
    observe?.(step);
    runStep(step, frame);
    if (!step.isOnHost && isPauseDue()) yield pause();
  }
}

/** The stage of a step that cannot be compiled, because it reads values or runs subgraphs. */
export function eagerStage(step: Step, target: Target, findSubgraph: FindSubgraph): Stage {
  return {
    *run(frame) {
      const inputs = inputsOf(step, frame);
      store(step, yield* evaluateInTask(step.node, inputs, target, (name) => findSubgraph(name, frame)), frame);
    },
  };
}
