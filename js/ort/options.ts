// ONNX Runtime's options. Those that only tune it are accepted and have no effect, as are names that it does not know.
import type { InferenceSession } from 'onnxruntime-common';
import { describe } from '../errors.js';
import type { Source } from '../io/source.js';
import { fail, quoted } from '../onnx/errors.js';

export type SessionOptions = InferenceSession.SessionOptions;
export type RunOptions = InferenceSession.RunOptions;

/** The entries of `extra` that change a model's results when they are '1'. */
const APPROXIMATIONS = ['optimization.enable_gelu_approximation', 'session.set_denormal_as_zero'];

export function objectOf<Options extends object>(name: string, value: Options | undefined): Partial<Options> {
  if (value === undefined || (typeof value === 'object' && value !== null && !Array.isArray(value))) return value ?? {};
  return fail('INVALID_ARGUMENT', `${name} is ${describe(value)}, but must be an object`);
}

export function arrayOf<Item>(name: string, value: readonly Item[] | undefined): readonly Item[] {
  if (value === undefined || Array.isArray(value)) return value ?? [];
  return fail('INVALID_ARGUMENT', `${name} is ${describe(value)}, but must be an array`);
}

/** A setting's name in `extra` may be written with dots, or as nested objects. */
function isTurnedOn(extra: Record<string, unknown>, name: string): boolean {
  const value = extra[name] ?? name.split('.').reduce((group, key) => Object(group)[key], extra);
  return Number(value) === 1;
}

export function checkSessionOptions(given: SessionOptions | undefined): SessionOptions {
  const options = objectOf('options', given);
  if (options.optimizedModelFilePath) {
    fail('UNSUPPORTED', 'optimizedModelFilePath is not supported, because optimised models are never saved');
  }
  const extra = objectOf('extra', options.extra);
  for (const name of APPROXIMATIONS) {
    if (isTurnedOn(extra, name)) fail('UNSUPPORTED', `extra.${name} would change the results, and is not supported`);
  }
  for (const [name, size] of Object.entries(objectOf('freeDimensionOverrides', options.freeDimensionOverrides))) {
    if (Number.isSafeInteger(size) && (size as number) >= 0) continue;
    fail('INVALID_ARGUMENT', `the override for dimension ${quoted(name)} is ${describe(size)}, but must be a size`);
  }
  return options;
}

export function checkRunOptions(given: RunOptions | undefined): RunOptions {
  const options = objectOf('options', given);
  if (arrayOf('activeLoraAdapters', options.activeLoraAdapters).length > 0) {
    fail('UNSUPPORTED', 'activeLoraAdapters is not supported; merge the adapter into the model');
  }
  return options;
}

/** `externalData` as `loadOnnx` takes it. A lone path is both the file's name in the model and its location. */
export function externalFiles({ externalData }: SessionOptions): Record<string, Source> {
  const entries = arrayOf('externalData', externalData).map((file) => {
    if (typeof file === 'string') return [file, file];
    if (typeof file?.path === 'string' && file.data) return [file.path, file.data];
    return fail('INVALID_ARGUMENT', `externalData has ${describe(file)}, but must have paths or { path, data }`);
  });
  return Object.fromEntries(entries);
}
