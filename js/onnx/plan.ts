// A graph's execution plan: its nodes as steps, grouped into compilable segments between the eager ones.
import { scope, Tensor } from '../index.js';
import type { Subgraph } from './call.js';
import { malformed } from './errors.js';
import { type Graph, type Id, type Node, OMITTED, type Port, usesOf } from './graph.js';
import { internalNode } from './ops/index.js';
import { hostInputsOf, place } from './placement.js';
import { Saturation } from './saturation.js';
import { Segment } from './segment.js';
import { type Frame, releaseAll, type Stage, Step } from './step.js';
import { HOST, is32Bit, Literal, share, type Value } from './values.js';
import type { Weights } from './weights.js';

export class OnnxPlan {
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  readonly #stages: Stage[] = [];
  readonly #subplans: OnnxPlan[] = [];
  readonly #known: Set<Id>;
  /** The values that this graph defines, and must free. */
  readonly #owned: Id[];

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

    const readBack = new Map<Id, Id>();
    const steps = graph.nodes.flatMap((node) =>
      onHost.has(node) ? [new Step(node, HOST)] : this.#deviceSteps(node, readBack),
    );
    this.#owned = [...graph.inputs.map(({ id }) => id), ...steps.flatMap(({ node }) => node.outputs)];
    const unfreed = new Set(this.#owned);
    for (const id of [OMITTED, ...graph.outputs.map(({ id }) => id)]) unfreed.delete(id);
    for (const step of steps.toReversed()) {
      for (const id of usesOf(step.node)) if (unfreed.delete(id)) step.frees.push(id);
    }

    let start = 0;
    for (const [index, step] of [...steps, undefined].entries()) {
      if (step && !step.node.operator.eager) continue;
      if (index > start) this.#stages.push(new Segment(steps.slice(start, index), weights));
      if (step) this.#stages.push(step);
      start = index + 1;
    }
  }

  /** The outputs, in new handles. The frame holds the constants and any enclosing graph's values. */
  run(inputs: readonly Value[], frame: Frame): Value[] {
    return scope(() => {
      this.#bind(inputs, frame);
      for (const stage of this.#stages) stage.run(frame);
      return this.outputs.map(({ id }) => share(frame[id] ?? null, this.weights.target));
    });
  }

  /** Compiles each stage for these inputs. All but the last must also run, to give the next its shapes. */
  async warmup(inputs: readonly Value[], frame: Frame): Promise<void> {
    try {
      this.#bind(inputs, frame);
      for (const stage of this.#stages) {
        await stage.warmup?.(frame);
        if (stage !== this.#stages.at(-1) || !stage.warmup) stage.run(frame);
      }
    } finally {
      releaseAll(frame, this.#owned);
    }
  }

  dispose(): void {
    for (const part of [...this.#stages, ...this.#subplans]) part.dispose?.();
  }

  readonly #isKnown = (id: Id): boolean =>
    this.#known.has(id) || this.weights.literal(id) !== undefined || this.isOuterLiteral(id);

  /** A node's step, preceded by a readback of each host input that is computed on the device. */
  #deviceSteps(node: Node, readBack: Map<Id, Id>): Step[] {
    const { weights, newId } = this;
    const steps: Step[] = [];
    const hostInputs = hostInputsOf(node);
    for (const id of hostInputs) {
      if (this.#isKnown(id) || readBack.has(id) || node.operator.eager) continue;
      const literal = newId();
      readBack.set(id, literal);
      steps.push(new Step(internalNode('Read', [id], [literal]), weights.target));
    }
    const inputs = node.inputs.map(
      (id, index) => (node.operator.hostInputs?.includes(index) && readBack.get(id)) || id,
    );
    for (const id of inputs) if (!hostInputs.includes(id)) weights.place(id);

    const plans = new Map(
      [...node.graphs].map(([name, graph]) => [
        name,
        new OnnxPlan(graph, weights, newId, this.#isKnown, this.saturation),
      ]),
    );
    this.#subplans.push(...plans.values());
    const subgraph = (name: string, frame: Frame): Subgraph | undefined => {
      const plan = plans.get(name);
      return plan && { inputs: plan.inputs, outputs: plan.outputs, run: (values) => plan.run(values, frame) };
    };
    return [...steps, new Step({ ...node, inputs }, weights.target, subgraph)];
  }

  #bind(values: readonly Value[], frame: Frame): void {
    const { inputs, weights } = this;
    if (values.length !== inputs.length) malformed(`a graph of ${inputs.length} inputs was given ${values.length}`);
    for (const [index, { id }] of inputs.entries()) {
      const value = values[index] ?? null;
      if (this.#known.has(id)) {
        frame[id] = value instanceof Tensor ? Literal.of(value) : value;
      } else {
        // Literals are part of a segment's cache key, so a loop counter becomes a tensor. A condition has only two values.
        const varies = value instanceof Literal && value.dtype !== 'bool';
        frame[id] = varies ? value.toTensor(weights.target) : share(value, weights.target);
      }
    }
  }
}
