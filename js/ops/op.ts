import { NativeFunction } from '../runtime/message.js';
import type { Tensor } from '../tensor.js';
import { type Arguments, flag, type Parameters, requiresGrad, resolve } from './parameters.js';

/** A function whose arguments may each be given by position, or by name in a trailing object. */
export interface Op<P extends Parameters = Parameters, Result = Tensor> {
  (...args: Arguments<P>): Result;
  /** For the library's own use. */
  readonly parameters: P;
}

/** PyTorch's name for an op, which is also C++'s. */
const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

export function nativeOp<Result = Tensor>(name: string, parameters: Parameters, nativeName = snakeCase(name)) {
  return new NativeFunction<Result>(
    nativeName,
    name,
    parameters.map((parameter) => parameter.name),
  );
}

/** An op that does something of its own with the values of its parameters. */
export function customOp<const P extends Parameters, Result>(
  name: string,
  parameters: P,
  run: (values: unknown[]) => Result,
): Op<P, Result> {
  const call = (...args: unknown[]): Result => run(resolve(name, parameters, args));
  return Object.defineProperties(call, { name: { value: name }, parameters: { value: parameters } }) as unknown as Op<
    P,
    Result
  >;
}

/** Declares ops that return something other than a tensor. */
export function opReturning<Result>() {
  return <const P extends Parameters>(name: string, parameters: P, nativeName?: string): Op<P, Result> => {
    const target = nativeOp<Result>(name, parameters, nativeName);
    return customOp(name, parameters, (values) => target.call(values));
  };
}

/** The C++ op of this name, with the names and defaults of its parameters. */
export const op = opReturning<Tensor>();

/** An op that writes to its first argument, and returns it. */
export function mutator<const P extends Parameters>(name: string, parameters: P): Op<P> {
  const target = nativeOp(name, parameters);
  return customOp(name, parameters, (values) => {
    target.call(values);
    return values[0] as Tensor;
  });
}

/** An op that makes a leaf, with a last parameter `requiresGrad`. */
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

/** An activation, with `inplace` as its last parameter. */
export function activation<const P extends Parameters>(name: string, parameters: P) {
  const [fresh, inPlace] = [nativeOp(name, parameters), mutator(`${name}_`, parameters as Parameters)];
  return customOp(
    name,
    [...parameters, flag('inplace', false)],
    (values): Tensor => (values.pop() ? (inPlace as (...args: unknown[]) => Tensor)(...values) : fresh.call(values)),
  );
}
