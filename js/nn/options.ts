// Parameters that JavaScript checks itself, because they are kept for later and do not go straight to C++.
import { describe } from '../errors.js';
import { bind, flag, kind, number, type Parameter, type Parameters, refuse, type Values } from '../ops/parameters.js';

interface Rule {
  expected: string;
  accepts(value: unknown): boolean;
}

/** Adds a validation rule to the parameters that `declare` makes. Null is valid wherever it is the default. */
export function ruled<Declare>(declare: Declare, expected: string, accepts: Rule['accepts']): Declare {
  const plain = declare as (...args: unknown[]) => Parameter;
  return ((...args: unknown[]) => ({ ...plain(...args), rule: { expected, accepts } })) as Declare;
}

export const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
export const isAmount = (value: unknown): value is number => Number.isFinite(value) && (value as number) >= 0;

export const count = ruled(number, 'an integer, 0 or more', isCount);
export const positive = ruled(number, 'a positive integer', (value) => isCount(value) && value > 0);
export const amount = ruled(number, 'a finite number, 0 or more', isAmount);
export const fraction = ruled(number, 'from 0 to 1', (value) => isAmount(value) && value <= 1);
export const toggle = ruled(flag, 'a boolean', (value) => typeof value === 'boolean');
export const text = ruled(kind<string>(), 'a string', (value) => typeof value === 'string');

export const aFunction = <T>() => ruled(kind<T>(), 'a function', (value) => typeof value === 'function');

/** Declares parameters that are one of some strings. */
export const oneOf = <const Choice extends string>(...choices: Choice[]) =>
  ruled(kind<Choice>(), `one of '${choices.join("', '")}'`, (value) => choices.includes(value as Choice));

export const floatingDtype = oneOf('float16', 'bfloat16', 'float32', 'float64');

/** How a value breaks its parameter's rule, if it does. */
export function violationOf({ rule, fallback }: Parameter & { rule?: Rule }, value: unknown): string | null {
  if (!rule || rule.accepts(value) || (value === null && fallback === null)) return null;
  return `is ${describe(value)}, but must be ${rule.expected}`;
}

/** Refuses a value that breaks its parameter's rule. */
export function checkOption(caller: string, parameter: Parameter, value: unknown): void {
  const violation = violationOf(parameter, value);
  if (violation) refuse(caller, `${parameter.name} ${violation}`);
}

/** `bind`, with each value checked. */
export function options<const P extends Parameters>(
  caller: string,
  parameters: P,
  args: readonly unknown[],
): Values<P> {
  const values = bind(caller, parameters, args);
  for (const parameter of parameters) checkOption(caller, parameter, values[parameter.name as keyof Values<P>]);
  return values;
}
