/** What went wrong. Codes are stable across releases; messages are not. */
export type ErrorCode =
  | 'INVALID_ARGUMENT'
  | 'SHAPE_MISMATCH'
  | 'INVALID_DTYPE'
  | 'INVALID_LAYOUT'
  | 'INDEX_OUT_OF_RANGE'
  | 'DEVICE_MISMATCH'
  | 'DEVICE_UNAVAILABLE'
  | 'AUTOGRAD'
  | 'LINEAR_ALGEBRA'
  | 'DISPOSED'
  | 'NOT_INITIALIZED'
  | 'LIMIT_EXCEEDED'
  | 'OUT_OF_MEMORY'
  | 'LOAD_FAILED'
  | 'SAVE_FAILED'
  | 'INVALID_FILE'
  | 'UNSUPPORTED'
  | 'INTERNAL';

/** Every error that the library throws. Its message starts with the name of the function that failed. */
export class TensorweftError extends Error {
  override readonly name = 'TensorweftError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** A short description of any value, for messages. */
export function describe(value: unknown, depth = 0): string {
  if (typeof value === 'string') return `'${value.length > 40 ? `${value.slice(0, 40)}…` : value}'`;
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  if (!Array.isArray(value)) return `a ${value.constructor?.name ?? 'plain object'}`.replace('a Object', 'an object');
  if (depth > 1 || value.length > 8) return `an array of ${value.length}`;
  return `[${value.map((item) => describe(item, depth + 1)).join(', ')}]`;
}
