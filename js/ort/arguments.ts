// The overloads of `InferenceSession.create` and `run`.
import type { Tensor as OrtTensor } from 'onnxruntime-common';
import { describe } from '../errors.js';
import type { Source } from '../io/source.js';
import { fail, quoted } from '../onnx/errors.js';
import { isOrtTensor } from './feeds.js';
import { checkRunOptions, checkSessionOptions, type RunOptions, type SessionOptions } from './options.js';
import type { Fetches } from './outputs.js';

function bytesInRange(buffer: ArrayBufferLike, offset: number, length = buffer.byteLength - offset): Uint8Array {
  const isBuffer = typeof buffer?.byteLength === 'number' && !ArrayBuffer.isView(buffer);
  if (!isBuffer) fail('INVALID_ARGUMENT', `byteOffset is for an ArrayBuffer, but the model is ${describe(buffer)}`);
  if (![offset, length].every((each) => Number.isInteger(each) && each >= 0) || offset + length > buffer.byteLength) {
    fail('INVALID_ARGUMENT', `${buffer.byteLength} bytes do not hold ${describe(length)} from offset ${offset}`);
  }
  return new Uint8Array(buffer, offset, length);
}

/** `(model, options)`, or `(buffer, byteOffset, byteLength, options)`. */
export function creationArguments(model: unknown, rest: unknown[]): [Source, SessionOptions] {
  const [second, length, options] = rest as [(number | SessionOptions)?, number?, SessionOptions?];
  if (typeof second !== 'number') return [model as Source, checkSessionOptions(second)];
  return [bytesInRange(model as ArrayBufferLike, second, length), checkSessionOptions(options)];
}

function fetchOf(outputNames: readonly string[], name: string, target: unknown): [string, OrtTensor | null] {
  if (!outputNames.includes(name)) {
    fail('INVALID_ARGUMENT', `there is no output ${describe(name)}; there are ${outputNames.map(quoted).join(', ')}`);
  }
  if (target === null || (isOrtTensor(target) && (target.location ?? 'cpu').startsWith('cpu'))) return [name, target];
  return fail('UNSUPPORTED', `the fetch for ${quoted(name)} must be null, or a Tensor on the CPU`);
}

/** `(options)`, or `(fetches, options)`. An object is the fetches if it has the name of an output. */
export function runArguments(outputNames: readonly string[], [first, second]: unknown[]): [Fetches, RunOptions] {
  const isFetch = ([name, value]: [string, unknown]) =>
    outputNames.includes(name) && (value === null || isOrtTensor(value));
  const entries: [string, unknown][] = Array.isArray(first)
    ? first.map((name) => [name, null])
    : Object.entries(first ?? {});
  if (!Array.isArray(first) && !entries.some(isFetch)) {
    return [new Map(outputNames.map((name) => [name, null])), checkRunOptions((first ?? second) as RunOptions)];
  }
  if (entries.length === 0) fail('INVALID_ARGUMENT', 'fetches is empty; leave it out to get every output');
  const fetches = new Map(entries.map(([name, target]) => fetchOf(outputNames, name, target)));
  return [fetches, checkRunOptions(second as RunOptions)];
}
