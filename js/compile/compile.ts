import { describe, TensorweftError } from '../errors.js';
import { isEagerForced } from '../runtime/eager.js';
import { isTracing, recordGuards } from '../runtime/guards.js';
import { DISPOSE, requireSynchronous, scope, scopeOf } from '../runtime/lifetime.js';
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
/** How many calls in a row may set up state, as an optimiser's first step does, before every call is taken to do so. */
const MAX_SETUP_CALLS = 3;

const scopeOfCall = scopeOf('the compiled function that made it', 'return it, or give it to tw.keep()');

const beginTrace = nativeFunction<[Tensor[], boolean], Tensor[]>('begin_trace', 'compile');
const giveUpTrace = nativeFunction<[reason: string], void>('give_up_trace', 'compile');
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

/** One cached trace: its C++ program, and the conditions for replaying it. C++ checks the tensors and the grad mode. */
interface CompiledCall<Args, Result> {
  programId: number;
  args: Structure<Args>;
  guardsHold(): boolean;
  /** Null if such calls run eagerly. */
  result: Structure<Result> | null;
}

class CallCache<Args extends unknown[], Result> {
  /** Most recently used first. */
  private calls: CompiledCall<Args, Result>[] = [];
  private setupCalls = 0;
  private selfInvalidatingCalls = 0;
  private usesTypedArraysByReference = false;
  private hasWarned = false;

  constructor(private readonly body: (...args: Args) => Result) {}

  call(values: Args, isWarmup = false): Result {
    // Inside another trace, the commands are simply part of that one.
    if (isTracing() || isEagerForced()) return this.runEagerly(values);
    const args = new Structure(values);
    if (args.incomparable) {
      this.warnOnce(
        `runs eagerly, because it takes ${args.incomparable}, whose contents may change; ` +
          'pass tensors, or plain objects and arrays of them',
      );
      return this.runEagerly(values);
    }
    if (this.usesTypedArraysByReference && args.typedArrays.length > 0) return this.runEagerly(values);

    const tensors = args.takeTensors();
    const candidates = this.calls.filter((each) => each.args.matches(args) && each.guardsHold());
    const [index, outputs] = replay(
      candidates.map(({ programId }) => programId),
      tensors,
    );
    const hit = candidates[index];
    if (!hit) return this.trace(args, tensors, isWarmup);
    if (hit !== this.calls[0]) this.calls = [hit, ...this.calls.filter((each) => each !== hit)];
    return hit.result ? hit.result.filledWith(outputs) : this.runEagerly(values);
  }

  async warmup(values: Args): Promise<void> {
    scope(() => void this.call(values, true));
    const [latest] = this.calls;
    const args = new Structure(values);
    if (!latest?.args.matches(args)) return;
    prepareProgram(latest.programId);
    while (!isPrepared()) await new Promise((resolve) => setTimeout(resolve, 4));

    // The first replay folds constants and packs weights. Anything may have been disposed of during the wait.
    const { tensors } = args;
    if (!this.calls.includes(latest) || !isPure(latest.programId) || tensors.some(({ handle }) => handle < 0)) return;
    scope(() => void replay([latest.programId], tensors));
  }

  evict(isUnwanted: (call: CompiledCall<Args, Result>, age: number) => boolean): void {
    this.calls = this.calls.filter((call, age) => {
      if (!isUnwanted(call, age)) return true;
      collector.unregister(call);
      releaseProgram(call.programId);
      return false;
    });
  }

  private runEagerly(values: Args): Result {
    return scopeOfCall(() => requireSynchronous('compile', this.body(...values)));
  }

  private trace(args: Structure<Args>, tensors: Tensor[], defersGpuWork: boolean): Result {
    let result!: Structure<Result>;
    args.saveTypedArrays();
    try {
      const [value, guardsHold] = recordGuards(() =>
        scopeOfCall(() => {
          const inputs = args.filledWith(beginTrace(tensors, defersGpuWork));
          result = new Structure(requireSynchronous('compile', this.body(...inputs)));
          if (result.hasSparseTensor) giveUpTrace('returns a sparse tensor');
          return result.filledWith(sealTrace(result.takeTensors()));
        }),
      );
      const [programId, obstacle, madeState] = endTrace();
      this.setupCalls = madeState ? this.setupCalls + 1 : 0;
      const isSetup = madeState && this.setupCalls <= MAX_SETUP_CALLS;
      if (isSetup || !this.isRepeatable(args, result, guardsHold)) releaseProgram(programId);
      else this.add({ programId, args, guardsHold, result: obstacle ? null : result });
      if (obstacle && !isSetup) this.warnOnce(`runs eagerly, because it ${obstacle}`);
      else if (this.usesTypedArraysByReference)
        this.warnOnce('runs eagerly, because it writes to a typed array that it takes, or returns one');
      else if (this.selfInvalidatingCalls > MAX_SETUP_CALLS)
        this.warnOnce(
          'is traced again in every call, because it changes a property that it reads, of a module, an optimiser ' +
            'or a schedule; change that outside, or keep the value in a tensor',
        );
      return value;
    } catch (error) {
      abandonTrace();
      throw error;
    }
  }

  /** A replay runs no JavaScript, so it cannot stand for a call that changed the state it depends on. */
  private isRepeatable(args: Structure<Args>, result: Structure<Result>, guardsHold: () => boolean): boolean {
    const taken = new Set(args.typedArrays.map(({ buffer }) => buffer));
    if (!args.matches(args) || result.typedArrays.some(({ buffer }) => taken.has(buffer))) {
      this.usesTypedArraysByReference = true;
      return false;
    }
    this.selfInvalidatingCalls = guardsHold() ? 0 : this.selfInvalidatingCalls + 1;
    return this.selfInvalidatingCalls === 0;
  }

  private add(call: CompiledCall<Args, Result>): void {
    collector.register(call, call.programId, call);
    this.calls.unshift(call);
    this.evict(({ programId }, age) => age >= MAX_PROGRAMS || isOutdated(programId));
  }

  private warnOnce(problem: string): void {
    if (this.hasWarned) return;
    this.hasWarned = true;
    warn(`compile: ${this.body.name || 'the function'} ${problem}`);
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
  const cache = new CallCache(fn);
  const dispose = () => cache.evict(() => true);
  return Object.assign((...args: Args) => cache.call(args), {
    warmup: (...args: Args) => cache.warmup(args),
    dispose,
    [DISPOSE]: dispose,
  }) as CompiledFunction<Args, Result>;
}
