import { describe, TensorweftError } from './errors.js';
import { isGradEnabled, noGrad } from './grad-mode.js';
import { zeros } from './ops/creation.js';
import { refuse } from './ops/parameters.js';
import { passFunction } from './runtime/callbacks.js';
import { scopeOf } from './runtime/lifetime.js';
import { nativeFunction } from './runtime/message.js';
import { Tensor } from './tensor.js';

/** Passes from `forward` to `backward`. Other properties may be set on it, but tensors must be saved. */
export interface FunctionContext {
  /** Whether each argument of `forward` needs a gradient. */
  readonly needsInputGrad: readonly boolean[];
  saveForBackward(...tensors: (Tensor | null)[]): void;
  /** What was saved, during `backward`. */
  savedTensors: Tensor[];
  [property: string]: unknown;
}

/** The static side of a subclass of `Function`. */
export interface FunctionDefinition<Args extends unknown[], Result> {
  readonly name: string;
  forward(context: FunctionContext, ...args: Args): Result;
  backward(context: FunctionContext, ...gradients: Tensor[]): Tensor | (Tensor | null)[] | null;
}

const record = nativeFunction<[Tensor[], Tensor[], (Tensor | null)[]], Tensor[]>('record_custom', 'apply');

const scopeOfForward = scopeOf(
  'the autograd.Function whose forward made it',
  'give it to ctx.saveForBackward() or tw.keep()',
);
const scopeOfBackward = scopeOf('the autograd.Function whose backward had it', 'give it to tw.keep()');

const isMaybeTensor = (value: unknown) => value === null || value instanceof Tensor;

/** Holds only the outputs' shapes, dtypes and devices, because a node that held their handles would never be freed. */
function backwardOf(
  definition: FunctionDefinition<never, unknown>,
  context: FunctionContext,
  outputTypes: Pick<Tensor, 'shape' | 'dtype' | 'device'>[],
) {
  const { needsInputGrad } = context;
  return (gradientsAndSaved: Tensor[]) => {
    context.savedTensors = gradientsAndSaved.slice(outputTypes.length);
    const filled = outputTypes.map(({ shape, ...options }, index) => gradientsAndSaved[index] ?? zeros(shape, options));
    const results = [definition.backward(context, ...filled)].flat();
    // As in PyTorch, nulls may follow for optional arguments that were left out.
    const isSurplus = (each: unknown, index: number) => index >= needsInputGrad.length && each !== null;
    if (results.length < needsInputGrad.length || results.some(isSurplus) || !results.every(isMaybeTensor)) {
      const wanted = `a gradient or null for each of ${needsInputGrad.length} arguments`;
      const message = `backward: ${definition.name} gave ${describe(results)}, but must give ${wanted}`;
      throw new TensorweftError('AUTOGRAD', message);
    }
    return results.filter((_, index) => needsInputGrad[index]);
  };
}

/** Extend it with a static `forward` and `backward`, as in PyTorch, and call `apply`. */
// biome-ignore lint/complexity/noStaticOnlyClass: PyTorch's API is a class to extend.
export class CustomFunction {
  static apply<Args extends unknown[], Result extends Tensor | Tensor[]>(
    this: FunctionDefinition<Args, Result>,
    ...args: Args
  ): Result {
    // biome-ignore lint/complexity/noThisInStatic: it is the user's subclass.
    return applyFunction(this, args);
  }
}

function applyFunction<Args extends unknown[], Result extends Tensor | Tensor[]>(
  definition: FunctionDefinition<Args, Result>,
  args: Args,
): Result {
  const { name, forward, backward } = definition;
  if (typeof forward !== 'function' || typeof backward !== 'function')
    refuse('apply', `${name} needs a static forward and a static backward`);
  const needsInputGrad = args.map((arg) => isGradEnabled() && arg instanceof Tensor && arg.requiresGrad);
  const saved: (Tensor | null)[] = [];
  const context: FunctionContext = {
    needsInputGrad,
    savedTensors: [],
    saveForBackward: saved.splice.bind(saved, 0, Infinity),
  };
  return scopeOfForward(() => {
    const result = noGrad(() => definition.forward(context, ...args));
    const outputs = [result].flat() as Tensor[];
    if (!outputs.every((output) => output instanceof Tensor))
      refuse('apply', `${name}'s forward gave ${describe(result)}, but must give a tensor or an array of them`);
    const likeResult = (tensors: Tensor[]) => (Array.isArray(result) ? tensors : tensors[0]) as Result;
    if (!needsInputGrad.includes(true)) return likeResult(outputs.map((output) => output.detach()));
    const outputTypes = outputs.map(({ shape, dtype, device }) => ({ shape, dtype, device }));
    passFunction('apply', scopeOfBackward, backwardOf(definition as never, context, outputTypes));
    return likeResult(record(args.filter((_, index) => needsInputGrad[index]) as Tensor[], outputs, saved.splice(0)));
  });
}
