// A graph's execution plan: its nodes as steps, grouped into compilable segments between the eager ones.
import { Tensor } from '../index.js';
import { branchStep, isShapeBranch } from './branches.js';
import { malformed } from './errors.js';
import { type Graph, type Id, type Node, OMITTED, type Port } from './graph.js';
import { HostMemo } from './host-memo.js';
import { internalNode } from './ops/index.js';
import { hostInputsOf, place } from './placement.js';
import { Saturation } from './saturation.js';
import { mergeShapeFunctions } from './shape-functions.js';
import { SplittingSegment } from './splitting.js';
import { deviceStep, eagerStage, type FindSubgraph, hostStep, type Stage, type Step, withFrees } from './step.js';
import { isPauseDue, pause, reading, scoped, type Task } from './task.js';
import { type Frame, is32Bit, isOnGpu, Literal, share, type Value } from './values.js';
import type { Weights } from './weights.js';

export class OnnxPlan {
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  readonly #stages: Stage[] = [];
  readonly #subplans = new Map<Graph, OnnxPlan>();
  readonly #known: Set<Id>;

  constructor(
    original: Graph,
    private readonly weights: Weights,
    private readonly newId: () => Id,
    private readonly isOuterLiteral: (id: Id) => boolean = () => false,
    private readonly saturation = is32Bit(weights.target.device) ? new Saturation(weights, newId) : undefined,
  ) {
    const placement = place(original, weights, isOuterLiteral);
    this.#known = placement.known;
    const graph = saturation?.apply(original, placement, this.#isKnown) ?? original;
    const { onHost, known } = graph === original ? placement : place(graph, weights, isOuterLiteral);
    [this.inputs, this.outputs, this.#known] = [graph.inputs, graph.outputs, known];

    const [readBack, memo] = [new Map<Id, Id>(), new HostMemo()];
    const placed = graph.nodes.flatMap((node) =>
      onHost.has(node) ? [hostStep(node, memo.ofNode(node))] : this.#deviceSteps(node, readBack),
    );
    const mortals = new Set([...graph.inputs.map(({ id }) => id), ...placed.flatMap(({ node }) => node.outputs)]);
    const results = graph.outputs.map(({ id }) => id);
    for (const id of [OMITTED, ...results]) mortals.delete(id);
    const steps = withFrees(mergeShapeFunctions(placed, results, weights, memo), mortals);

    let start = 0;
    for (const [index, step] of [...steps, undefined].entries()) {
      if (step && !step.node.operator.eager) continue;
      if (index > start) this.#stages.push(new SplittingSegment(steps.slice(start, index), weights));
      if (step) this.#stages.push(eagerStage(step, weights.target, this.#subgraphsOf(step.node)));
      start = index + 1;
    }
  }

  /** The outputs, in new handles. It leaves others in the current scope. The frame holds the constants and any enclosing graph's values. */
  *run(inputs: readonly Value[], frame: Frame): Task<Value[]> {
    yield* this.#bind(inputs, frame);
    for (const stage of this.#stages) {
      yield* stage.run(frame);
      if (isPauseDue()) yield pause();
    }
    return this.outputs.map(({ id }) => share(frame[id] ?? null, this.weights.target));
  }

  /** Compiles each stage for these inputs. All but the last must also run, to give the next its shapes. */
  *warmup(inputs: readonly Value[], frame: Frame): Task {
    yield* this.#bind(inputs, frame);
    for (const stage of this.#stages) {
      if (stage.warmup) yield stage.warmup(frame);
      if (stage !== this.#stages.at(-1) || !stage.warmup) yield* stage.run(frame);
    }
  }

  dispose(): void {
    for (const part of [...this.#stages, ...this.#subplans.values()]) part.dispose?.();
  }

  readonly #isKnown = (id: Id): boolean =>
    this.#known.has(id) || this.weights.literal(id) !== undefined || this.isOuterLiteral(id);

  readonly #isCompilable = (subgraph: Graph): boolean =>
    (this.#subplans.get(subgraph) as OnnxPlan).#stages.every((stage) => stage instanceof SplittingSegment);

  /** A node's step, preceded by a readback of each host input that is computed on the device. */
  #deviceSteps(node: Node, readBack: Map<Id, Id>): Step[] {
    const { weights, newId } = this;
    for (const graph of node.graphs.values()) {
      this.#subplans.set(graph, new OnnxPlan(graph, weights, newId, this.#isKnown, this.saturation));
    }
    if (isShapeBranch(node, this.#isKnown) && [...node.graphs.values()].every(this.#isCompilable)) {
      return [branchStep(node, weights, this.#subgraphsOf(node))];
    }
    const steps: Step[] = [];
    const hostInputs = hostInputsOf(node);
    for (const id of hostInputs) {
      if (this.#isKnown(id) || readBack.has(id) || node.operator.eager) continue;
      const literal = newId();
      readBack.set(id, literal);
      steps.push(deviceStep(internalNode('Read', [id], [literal]), weights.target));
    }
    const inputs = node.inputs.map(
      (id, index) => (node.operator.hostInputs?.includes(index) && readBack.get(id)) || id,
    );
    for (const id of inputs) if (!hostInputs.includes(id)) weights.place(id);
    return [...steps, deviceStep({ ...node, inputs }, weights.target)];
  }

  #subgraphsOf({ graphs }: Node): FindSubgraph {
    return (name, frame) => {
      const plan = this.#subplans.get(graphs.get(name) as Graph);
      return plan && { inputs: plan.inputs, outputs: plan.outputs, run: (values) => scoped(plan.run(values, frame)) };
    };
  }

  *#bind(values: readonly Value[], frame: Frame): Task {
    const { inputs } = this;
    if (values.length !== inputs.length) malformed(`a graph of ${inputs.length} inputs was given ${values.length}`);
    const placeAll = () => inputs.map(({ id }, index) => this.#placed(id, values[index] ?? null));
    const bound = values.some(isOnGpu) ? yield* reading(placeAll) : placeAll();
    for (const [index, { id }] of inputs.entries()) frame[id] = bound[index];
  }

  /** An input's value where the plan wants it: on the host, or in a new handle on the device. */
  #placed(id: Id, value: Value): Value {
    if (this.#known.has(id)) return value instanceof Tensor ? Literal.of(value) : value;
    // Literals are part of a segment's cache key, so a loop counter becomes a tensor. A condition has only two values.
    const varies = value instanceof Literal && value.dtype !== 'bool';
    return varies ? value.toTensor(this.weights.target) : share(value, this.weights.target);
  }
}
