import { type ErrorCode, TensorweftError } from '../index.js';

/** Throws an error. Callers add its location with `within`. */
export function fail(code: ErrorCode, problem: string): never {
  throw new TensorweftError(code, problem);
}

/** Refuses a model that breaks ONNX's rules. */
export function malformed(problem: string): never {
  return fail('INVALID_FILE', problem);
}

/** The same error, with a message that starts with `place`. */
export function within(place: string, error: unknown): unknown {
  if (!(error instanceof TensorweftError) || error.message.startsWith(`${place}:`)) return error;
  return new TensorweftError(error.code, `${place}: ${error.message}`, { cause: error.cause });
}

/** A name from a file, short enough for a message. */
export const quoted = (name: string): string => `'${name.length > 100 ? `${name.slice(0, 100)}…` : name}'`;

export const shapeText = (shape: readonly unknown[]): string => `[${shape.map((size) => size ?? '?').join(', ')}]`;
