// Programs for parts. A decoder never repeats its input shapes, but between two attentions its steps do repeat theirs.
import type { Id } from './graph.js';
import { keyOf, Segment } from './segment.js';
import { countDeviceSteps, inputsOf, runSteps, type Stage, type Step, withFrees } from './step.js';
import { isPauseDue, pause, type Task } from './task.js';
import type { Frame } from './values.js';
import type { Weights } from './weights.js';

/** A replay costs about as much JavaScript as this many eager steps. */
const FEWEST_STEPS_TO_COMPILE = 4;
/** Observing slows a run, so a segment gives up after this many. */
const MAX_OBSERVED_RUNS = 16;
/** A program takes about 2 KB for each step. A segment caches this many steps' worth, within the bounds below. */
const CACHED_STEPS = 8192;
const [FEWEST_PROGRAMS, MOST_PROGRAMS] = [8, 64];

/** Steps that run one after another, and whether their input shapes stay the same from run to run. */
interface Part {
  steps: Step[];
  isSteady: boolean;
}

/**
 * Gathers the steady steps into as few parts as it can. A varying step is put off until a steady one needs its result.
 * No step moves any further than that, so values live about as long as they did.
 */
function partition(steps: readonly Step[], varying: ReadonlySet<Step>): Part[] {
  const parts: Part[] = [];
  let [steady, deferred, deferredValues]: [Step[], Step[], Set<Id>] = [[], [], new Set()];
  const flush = () => {
    parts.push({ steps: steady, isSteady: countDeviceSteps(steady) >= FEWEST_STEPS_TO_COMPILE });
    parts.push({ steps: deferred, isSteady: false });
    [steady, deferred, deferredValues] = [[], [], new Set()];
  };
  for (const step of steps) {
    const { operator, inputs, outputs } = step.node;
    const waits = inputs.some((id) => id && deferredValues.has(id));
    // Random steps are all deferred, so that they draw in their original order.
    if (varying.has(step) || operator.unfoldable || (waits && step.isOnHost)) {
      deferred.push(step);
      for (const id of outputs) deferredValues.add(id);
    } else {
      if (waits) flush();
      steady.push(step);
    }
  }
  flush();
  return parts.filter(({ steps }) => steps.length > 0);
}

/**
 * A segment that is compiled whole for input shapes that recur. If they keep changing, it observes which of its steps
 * they reach. It then compiles the others in parts, each keyed on its own inputs, and runs only those steps eagerly.
 */
export class SplittingSegment implements Stage {
  readonly #whole: Segment;
  readonly #capacity: number;
  #parts: Stage[] | undefined;
  #varying: ReadonlySet<Step> = new Set();
  #lastKeys: string[] | undefined;
  /** The key of each step's inputs, if the last run was observed. */
  #lastStepKeys: Map<Step, string> | undefined;
  /** The sets of inputs whose change has been observed, as a digit for each input. */
  readonly #observedChanges = new Set<string>();
  #observedRuns = 0;

  constructor(
    private readonly steps: readonly Step[],
    private readonly weights: Weights,
  ) {
    const affordable = Math.floor(CACHED_STEPS / countDeviceSteps(steps));
    this.#capacity = Math.max(FEWEST_PROGRAMS, Math.min(MOST_PROGRAMS, affordable));
    this.#whole = new Segment(steps, weights, this.#capacity);
  }

  *run(frame: Frame): Task {
    const keys = this.#whole.keysIn(frame);
    if (!keys) return yield* runSteps(this.steps, frame);
    const [lastKeys, lastStepKeys] = [this.#lastKeys, this.#lastStepKeys];
    [this.#lastKeys, this.#lastStepKeys] = [keys, undefined];
    const change = keys.map((key, index) => Number(key !== lastKeys?.[index])).join('');
    // A decoder's shapes recur from one text to the next, which is too seldom to repay a program for each.
    if (this.#whole.tryReplay(frame, keys, !this.#parts || !change.includes('1'))) return;

    if (lastKeys && !this.#observedChanges.has(change) && this.#observedRuns < MAX_OBSERVED_RUNS) {
      return yield* this.#observe(frame, change, lastStepKeys);
    }
    if (!this.#parts) return yield* runSteps(this.steps, frame);
    for (const part of this.#parts) {
      yield* part.run(frame);
      if (isPauseDue()) yield pause();
    }
  }

  warmup(frame: Frame): Promise<void> {
    return this.#whole.warmup(frame);
  }

  dispose(): void {
    for (const stage of [this.#whole, ...(this.#parts ?? [])]) stage.dispose?.();
  }

  /** Runs eagerly, and compares each step's input shapes with those in the run before, if that was observed too. */
  *#observe(frame: Frame, change: string, before: Map<Step, string> | undefined): Task {
    const stepKeys = new Map<Step, string>();
    this.#observedRuns++;
    yield* runSteps(this.steps, frame, (step) => stepKeys.set(step, inputsOf(step, frame).map(keyOf).join(' ')));
    this.#lastStepKeys = stepKeys;
    if (!before) return;
    this.#observedChanges.add(change);
    const varying = this.steps.filter((step) => this.#varying.has(step) || stepKeys.get(step) !== before.get(step));
    if (varying.length > this.#varying.size) this.#split(new Set(varying));
  }

  /** Splits the segment around these steps, unless that would leave most of it eager. */
  #split(varying: ReadonlySet<Step>): void {
    const parts = partition(this.steps, varying);
    const compiled = parts.flatMap(({ steps, isSteady }) => (isSteady ? steps : []));
    if (2 * countDeviceSteps(compiled) < countDeviceSteps(this.steps)) return;

    const mortals = this.steps.flatMap(({ frees }) => frees);
    const reordered = withFrees(
      parts.flatMap(({ steps }) => steps),
      mortals,
    );
    for (const part of this.#parts ?? []) part.dispose?.();
    this.#varying = varying;
    this.#parts = parts.map(({ steps: { length }, isSteady }): Stage => {
      const steps = reordered.splice(0, length);
      return isSteady ? new Segment(steps, this.weights, this.#capacity) : { run: (frame) => runSteps(steps, frame) };
    });
  }
}
