import { describe, TensorweftError } from '../errors.js';
import { type Assumption, gatherAssumptions, isTracing } from '../runtime/assumptions.js';
import { DISPOSE, requireSynchronous, scope } from '../runtime/lifetime.js';
import { nativeFunction } from '../runtime/message.js';
import { warn } from '../runtime/warnings.js';
import type { Tensor } from '../tensor.js';
import { Structure } from './structure.js';

/** What `tw.compile` gives. */
export interface CompiledFunction<Args extends unknown[], Result> {
  (...args: Args): Result;
  /**
   * Gets ready for calls like this one, compiling their shaders in parallel without blocking the page. It counts as one
   * call whose result is dropped, so a training step does take a step.
   */
  warmup(...args: Args): Promise<void>;
  /** Frees the programs, and lets go of the tensors that they captured. A later call traces afresh. */
  dispose(): void;
  [Symbol.dispose](): void;
}

/** Beyond this, the program that was least recently used is dropped. */
const MAX_PROGRAMS = 16;
/** Calls in a row that may leave new tensors behind, as an optimiser's first step does, before that counts as a habit. */
const MAX_SETUP_CALLS = 3;

const beginTrace = nativeFunction<[Tensor[], boolean], Tensor[]>('begin_trace', 'compile');
const giveUpForSparse = nativeFunction<[], void>('give_up_trace_for_sparse', 'compile');
const sealTrace = nativeFunction<[Tensor[]], Tensor[]>('seal_trace', 'compile');
const endTrace = nativeFunction<[], [id: number, obstacle: string, madeState: boolean]>('end_trace', 'compile');
const abandonTrace = nativeFunction<[], void>('abandon_trace', 'compile');
const replay = nativeFunction<[number[], Tensor[]], [number, Tensor[]]>('replay', 'compile');
const isOutdated = nativeFunction<[number], boolean>('is_program_outdated', 'compile');
const isPure = nativeFunction<[number], boolean>('is_program_pure', 'warmup');
const releaseProgram = nativeFunction<[number], void>('release_program', 'compile');
const prepareProgram = nativeFunction<[number], void>('prepare_program', 'warmup');
const isPrepared = nativeFunction<[], boolean>('is_prepared', 'warmup');

const collector = new FinalizationRegistry<number>(releaseProgram);

/** The JavaScript half of a program. C++ compares the tensors and the grad mode. */
interface Program<Args, Result> {
  id: number;
  args: Structure<Args>;
  assumptions: Assumption[];
  /** Null if such calls run eagerly. */
  result: Structure<Result> | null;
}

class Cache<Args extends unknown[], Result> {
  /** Most recently used first. */
  private programs: Program<Args, Result>[] = [];
  private setupCalls = 0;
  private hasWarned = false;

  constructor(private readonly body: (...args: Args) => Result) {}

  call(values: Args, isWarmup = false): Result {
    // Inside another trace, the commands are simply part of that one.
    if (isTracing()) return this.runEagerly(values);
    const args = new Structure(values);
    const tensors = args.takeTensors();
    const candidates = this.programs.filter(
      (each) => each.args.isLike(args) && each.assumptions.every((holds) => holds()),
    );
    const [index, outputs] = replay(
      candidates.map(({ id }) => id),
      tensors,
    );
    const program = candidates[index];
    if (!program) return this.trace(args, tensors, isWarmup);
    if (program !== this.programs[0]) this.programs = [program, ...this.programs.filter((each) => each !== program)];
    return program.result ? program.result.filledWith(outputs) : this.runEagerly(values);
  }

  async warmup(values: Args): Promise<void> {
    scope(() => void this.call(values, true));
    const [program] = this.programs;
    const args = new Structure(values);
    if (!program?.args.isLike(args)) return;
    prepareProgram(program.id);
    while (!isPrepared()) await new Promise((resolve) => setTimeout(resolve, 4));

    // The first replay folds constants and packs weights. Anything may have been disposed of during the wait.
    const { tensors } = args;
    if (!this.programs.includes(program) || !isPure(program.id) || tensors.some(({ handle }) => handle < 0)) return;
    scope(() => void replay([program.id], tensors));
  }

  drop(isUnwanted: (program: Program<Args, Result>, age: number) => boolean): void {
    this.programs = this.programs.filter((program, age) => {
      if (!isUnwanted(program, age)) return true;
      collector.unregister(program);
      releaseProgram(program.id);
      return false;
    });
  }

  private runEagerly(values: Args): Result {
    return scope(() => requireSynchronous('compile', this.body(...values)));
  }

  private trace(args: Structure<Args>, tensors: Tensor[], defers: boolean): Result {
    let result!: Structure<Result>;
    try {
      const [value, assumptions] = gatherAssumptions(() =>
        scope(() => {
          result = new Structure(
            requireSynchronous('compile', this.body(...args.filledWith(beginTrace(tensors, defers)))),
          );
          if (result.hasSparseTensor) giveUpForSparse();
          return result.filledWith(sealTrace(result.takeTensors()));
        }),
      );
      const [id, obstacle, madeState] = endTrace();
      this.setupCalls = madeState ? this.setupCalls + 1 : 0;
      if (madeState && this.setupCalls <= MAX_SETUP_CALLS) releaseProgram(id);
      else this.add({ id, args, assumptions, result: obstacle ? null : result }, obstacle);
      return value;
    } catch (error) {
      abandonTrace();
      throw error;
    }
  }

  private add(program: Program<Args, Result>, obstacle: string): void {
    collector.register(program, program.id, program);
    this.programs.unshift(program);
    this.drop(({ id }, age) => age >= MAX_PROGRAMS || isOutdated(id));
    if (!obstacle || this.hasWarned) return;
    this.hasWarned = true;
    warn(`compile: ${this.body.name || 'the function'} runs eagerly, because it ${obstacle}`);
  }
}

/**
 * A function that gives what `fn` does, sooner. The first call with each combination of shapes traces `fn`; later ones
 * replay its commands, fused and with their memory planned, and run no JavaScript. Each call is a `tw.scope`.
 */
export function compile<Args extends unknown[], Result>(fn: (...args: Args) => Result): CompiledFunction<Args, Result> {
  if (typeof fn !== 'function') {
    throw new TensorweftError('INVALID_ARGUMENT', `compile: fn is ${describe(fn)}, but must be a function`);
  }
  const cache = new Cache(fn);
  const dispose = () => cache.drop(() => true);
  return Object.assign((...args: Args) => cache.call(args), {
    warmup: (...args: Args) => cache.warmup(args),
    dispose,
    [DISPOSE]: dispose,
  }) as CompiledFunction<Args, Result>;
}
