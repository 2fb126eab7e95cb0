// Schedules that are made of others.
import { describe } from '../errors.js';
import { options, ruled } from '../nn/options.js';
import { PREFIXED, type StateCheck, type StateDict } from '../nn/state-dict.js';
import { type Arguments, kind, refuse } from '../ops/parameters.js';
import type { Optimizer } from './optimizer.js';
import { ReduceLROnPlateau } from './plateau.js';
import { LRScheduler, lastEpoch, READ, SETTINGS, START } from './scheduler.js';
import { milestones } from './schedules.js';

const schedulers = ruled(
  kind<readonly LRScheduler[]>(),
  'an array of one or more schedules',
  (value) => Array.isArray(value) && value.length > 0 && value.every((each) => each instanceof LRScheduler),
)('schedulers');

function checkParts(caller: string, optimizer: Optimizer, parts: readonly LRScheduler[]): void {
  if (parts.some((each) => each instanceof ReduceLROnPlateau))
    refuse(caller, 'ReduceLROnPlateau needs a metric, so it cannot be a part; step it yourself');
  if (parts.some((each) => each.optimizer !== optimizer))
    refuse(caller, `every schedule must belong to the same optimiser, ${describe(optimizer)}`);
}

abstract class Combined extends LRScheduler {
  readonly schedulers: readonly LRScheduler[];

  constructor(optimizer: Optimizer, parts: readonly LRScheduler[], lastEpoch?: number) {
    checkParts(new.target.name, optimizer, parts);
    super(optimizer, lastEpoch);
    this.schedulers = [...parts];
    this.getLastLr();
  }

  /** The rates that its parts have set. */
  getLr(): number[] {
    return this.getLastLr();
  }

  override stateDict(...args: Arguments<typeof PREFIXED>): StateDict {
    const { prefix } = options('stateDict', PREFIXED, args);
    const parts = this.schedulers.map((each, index) => each.stateDict(`${prefix}schedulers.${index}.`));
    return Object.assign(super.stateDict(prefix), ...parts);
  }

  /** @internal */
  override [READ](check: StateCheck, prefix: string): () => void {
    const commits = this.schedulers.map((each, index) => each[READ](check, `${prefix}schedulers.${index}.`));
    commits.push(super[READ](check, prefix));
    return () => {
      for (const commit of commits) commit();
    };
  }
}

/** The schedules that are not made of others. */
const leavesOf = (schedule: LRScheduler): LRScheduler[] =>
  schedule instanceof Combined ? schedule.schedulers.flatMap(leavesOf) : [schedule];

/** Starts a schedule that has been waiting, at `epoch`. */
function start(schedule: LRScheduler, epoch: number): void {
  schedule.lastEpoch = epoch;
  if (!(schedule instanceof Combined)) schedule[START]();
  else
    for (const part of schedule.schedulers.slice(0, schedule instanceof SequentialLR ? 1 : undefined))
      start(part, epoch);
}

function resetRates({ paramGroups }: Optimizer): void {
  for (const group of paramGroups) group.lr = group.initialLr ?? group.lr;
}

const CHAINED = [schedulers, kind<Optimizer>()('optimizer', null)] as const;

/** Steps several schedules, one after another, so that their factors multiply. */
export class ChainedScheduler extends Combined {
  /** @internal */
  static readonly parameters = CHAINED;

  constructor(...args: Arguments<typeof CHAINED>) {
    const { schedulers, optimizer } = options('ChainedScheduler', CHAINED, args);
    super(optimizer ?? (schedulers[0] as LRScheduler).optimizer, schedulers);
  }

  override step(...args: never[]): void {
    super.step(...args);
    for (const each of this.schedulers) each.step();
  }
}

const SEQUENTIAL = [schedulers, milestones, lastEpoch] as const;

/** Follows one schedule after another. Each but the first starts at its milestone, from the initial rate. */
export class SequentialLR extends Combined {
  /** @internal */
  static readonly parameters = SEQUENTIAL;
  milestones: readonly number[];

  constructor(optimizer: Optimizer, ...args: Arguments<typeof SEQUENTIAL>) {
    const { schedulers, milestones, lastEpoch } = options('SequentialLR', SEQUENTIAL, args);
    if (milestones.length !== schedulers.length - 1)
      refuse(
        'SequentialLR',
        `${schedulers.length} schedules need ${schedulers.length - 1} milestones, not ${milestones.length}`,
      );
    super(optimizer, schedulers, lastEpoch);
    this.milestones = [...milestones];

    // Each part set the rates when it was made, but only the first should have.
    const first = schedulers[0] as LRScheduler;
    const epoch = first.lastEpoch;
    for (const each of leavesOf(this)) each.lastEpoch--;
    resetRates(optimizer);
    start(first, epoch);
  }

  override step(...args: never[]): void {
    super.step(...args);
    const index = this.milestones.filter((epoch) => epoch <= this.lastEpoch).length;
    const schedule = this.schedulers[index] as LRScheduler;
    if (this.milestones[index - 1] !== this.lastEpoch) {
      schedule.step();
      return;
    }
    // As in PyTorch, a schedule of the user's own goes on from the current rate, if that is what it works from.
    if (leavesOf(schedule).every((each) => each[SETTINGS].length > 0)) resetRates(this.optimizer);
    start(schedule, 0);
  }
}
