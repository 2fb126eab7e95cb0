import { describe } from '../errors.js';
import { isGradEnabled } from '../grad-mode.js';
import { Handle, isPlainObject, scope } from '../runtime/lifetime.js';
import { NativeFunction } from '../runtime/message.js';
import type { Tensor } from '../tensor.js';
import { type Arguments, flag, type Out, type Parameters, refuse, requiresGrad, resolve } from './parameters.js';

/** A function whose arguments may each be given by position, or by name in a trailing object. */
export interface Op<P extends Parameters = Parameters, Result = Tensor> {
  (...args: Arguments<P, Out>): Result;
  /** For the library's own use. */
  readonly parameters: P;
}

/** An op's name in PyTorch, which is also the name that the C++ bindings register. */
const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

export function nativeOp<Result = Tensor>(name: string, parameters: Parameters, nativeName = snakeCase(name)) {
  return new NativeFunction<Result>(
    nativeName,
    name,
    parameters.map((parameter) => parameter.name),
  );
}

const copyToOut = new NativeFunction('deliver_', 'out', ['out', 'the result']);

/** Copies an op's result into `out`, unless the op wrote it there. `out` is a tensor, or an array with one for each result. */
function computeInto(caller: string, compute: () => unknown, out: unknown): unknown {
  return scope(() => {
    const result = compute();
    if (!Array.isArray(result)) {
      copyToOut.call([out, result], caller);
      return out;
    }
    const outs: unknown[] = Array.isArray(out) && out.length === result.length ? out : [];
    for (const [i, each] of result.entries()) copyToOut.call([outs[i] ?? null, each], caller);
    // A named tuple's names, such as `values` and `indices`, now refer to the tensors of `out`.
    const names = Object.getOwnPropertyNames(result).slice(result.length + 1);
    const named = names.map((name) => [name, { value: outs[result.indexOf(Reflect.get(result, name))] }]);
    return Object.defineProperties([...outs], Object.fromEntries(named));
  });
}

/**
 * An op implemented by `run`, which receives one value for each parameter. Parsing arguments and `out` are handled
 * here.
 */
export function customOp<const P extends Parameters, Result>(
  name: string,
  parameters: P,
  run: (values: unknown[], out?: Handle) => Result,
): Op<P, Result> {
  const hasOwnOut = name.endsWith('_') || parameters.some((parameter) => parameter.name === 'out');
  const call = (...args: unknown[]): Result => {
    const last = args[args.length - 1];
    if (last instanceof Handle || hasOwnOut || !isPlainObject(last) || !('out' in last))
      return run(resolve(name, parameters, args));
    const { out, ...named } = last;
    const compute = () =>
      run(resolve(name, parameters, [...args.slice(0, -1), named]), out instanceof Handle ? out : undefined);
    return out == null ? compute() : (computeInto(name, compute, out) as Result);
  };
  return Object.defineProperties(call, { name: { value: name }, parameters: { value: parameters } }) as unknown as Op<
    P,
    Result
  >;
}

/** Declares ops that return something other than a tensor. */
export function opReturning<Result>() {
  return <const P extends Parameters>(name: string, parameters: P, nativeName = snakeCase(name)): Op<P, Result> => {
    const target = nativeOp<Result>(name, parameters, nativeName);
    const call = customOp(name, parameters, (values, out) => target.call(values, name, out));
    return Object.defineProperty(call, 'nativeName', { value: nativeName });
  };
}

/** Declares an op that calls the C++ op of the same name, given its parameters' names and defaults. */
export const op = opReturning<Tensor>();

/** The C++ op that an op from `op` or `opReturning` calls. */
export const nativeNameOf = (target: object): string => Reflect.get(target, 'nativeName');

/** Another name for an op. Its errors begin with this name. */
export function alias<P extends Parameters>(name: string, target: Op<P>): Op<P> {
  return op(name, target.parameters, nativeNameOf(target));
}

/** An op that returns a named tuple: an array whose items are also the properties `fields`. */
export function namedTupleOp<Result>(...fields: (keyof Result & string)[]) {
  return <const P extends Parameters>(name: string, parameters: P): Op<P, Result> => {
    const target = nativeOp<Result>(name, parameters);
    return customOp(name, parameters, (values) => {
      const result = target.call(values);
      if (!Array.isArray(result)) return result;
      for (const [i, field] of fields.entries()) Object.defineProperty(result, field, { value: result[i] });
      return result;
    });
  };
}

/** `general`, except that a call with just one tensor goes to `special`. */
export function withUnaryOverload<General extends { name: string; parameters: Parameters }, Result>(
  general: General,
  special: (input: Tensor) => Result,
): ((input: Tensor) => Result) & General {
  const call = (...args: unknown[]) =>
    args.length === 1 && args[0] instanceof Handle
      ? special(args[0] as Tensor)
      : Reflect.apply(general as never, null, args);
  return Object.defineProperties(call, {
    name: { value: general.name },
    parameters: { value: general.parameters },
  }) as never;
}

/** An op that writes to its first argument, and returns it. */
export function inPlaceOp<const P extends Parameters>(name: string, parameters: P, nativeName?: string): Op<P> {
  const target = nativeOp(name, parameters, nativeName);
  return customOp(name, parameters, (values) => {
    target.call(values);
    return values[0] as Tensor;
  });
}

/** An op that creates a leaf tensor. It gets `requiresGrad` as an extra last parameter. */
export function factory<const P extends Parameters>(name: string, parameters: P, make?: (values: unknown[]) => Tensor) {
  const target = nativeOp(name, parameters);
  return customOp(name, [...parameters, requiresGrad], (values): Tensor => {
    const wantsGradient = values.pop() as boolean;
    const made = make ? make(values) : target.call(values);
    try {
      return wantsGradient === false ? made : made.requiresGrad_(wantsGradient);
    } catch (error) {
      made.dispose();
      throw error;
    }
  });
}

/**
 * An activation with an `inplace` flag. The flag follows PyTorch's `parameters`, and precedes Tensorweft's own
 * `extras`.
 */
export function activation<const P extends Parameters, const Extras extends Parameters = []>(
  name: string,
  parameters: P,
  extras?: Extras,
) {
  const nativeParameters = [...parameters, ...(extras ?? [])];
  const [outOfPlace, inPlace] = [
    nativeOp(name, nativeParameters),
    nativeOp(name, nativeParameters, `${snakeCase(name)}_`),
  ];
  return customOp(name, [...parameters, flag('inplace', false), ...((extras ?? []) as Extras)], (values): Tensor => {
    const [inplace] = values.splice(parameters.length, 1);
    if (inplace === false) return outOfPlace.call(values);
    if (inplace !== true) refuse(name, `inplace is ${describe(inplace)}, but must be a boolean`);
    inPlace.call(values);
    return values[0] as Tensor;
  });
}

/** An op that returns several tensors if one of `Flags` is true, and otherwise one tensor. */
export type OpWithOutputs<P extends Parameters, Flags extends string> = { parameters: P; flags: Flags } & (<
  const A extends Arguments<P>,
>(
  ...args: A
) => Outputs<A, P, Flags>);

/** Whether `Argument` sets one of `Flags` to true, either by position (as the value of `Param`) or by name. */
type SetsFlag<Argument, Param, Flags extends string> = [Argument, Param] extends
  | [true, { name: Flags }]
  | [{ [Flag in Flags]: Record<Flag, true> }[Flags], unknown]
  ? true
  : false;

export type Outputs<A extends readonly unknown[], P, Flags extends string> = true extends {
  [Index in keyof A]: SetsFlag<A[Index], Index extends keyof P ? P[Index] : null, Flags>;
}[number]
  ? [Tensor, Tensor, ...Tensor[]]
  : Tensor;

/** An op with boolean parameters, named by `_flags`, that ask for more outputs. Only the return type uses `_flags`. */
export function opWithOutputs<const P extends Parameters, Flags extends string>(
  name: string,
  parameters: P,
  ..._flags: Flags[]
) {
  return op(name, parameters) as unknown as OpWithOutputs<P, Flags>;
}

const overwrite = new NativeFunction('update_', 'update_');

/**
 * The in-place form of an op with no in-place kernel: it computes the result, and copies it over the first argument.
 */
export function inPlaceByCopy(name: string, parameters: Parameters, nativeName: string): Op {
  const target = nativeOp(name, parameters, nativeName);
  return customOp(name, parameters, ([self, ...rest]) =>
    scope(() => {
      // Any argument's gradient may need the values from before the write.
      const isRecorded = isGradEnabled() && [self, ...rest].some((each) => (each as Tensor | null)?.requiresGrad);
      const before = isRecorded ? (self as Tensor).clone() : self;
      overwrite.call([self, target.call([before, ...rest])], name);
      return self as Tensor;
    }),
  );
}

const replaceView = new NativeFunction('become_', 'become_');

/** The in-place form of a view op, such as `squeeze_`: the first argument takes on the view's shape and strides. */
export function inPlaceViewOp(name: string, parameters: Parameters, nativeName: string): Op {
  const target = nativeOp(name, parameters, nativeName);
  return customOp(name, parameters, (values) => {
    scope(() => replaceView.call([values[0], target.call(values)], name));
    return values[0] as Tensor;
  });
}
