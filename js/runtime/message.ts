// Calls into C++. Arguments and results are tagged values in one shared array; bindings/message.h is the other end.
import { Complex } from '../complex.js';
import { describe, type ErrorCode, TensorweftError } from '../errors.js';
import { explainDisposal, Handle, track } from './lifetime.js';
import { type Native, native } from './native.js';

const NULL = 0;
const BOOL = 1;
const INTEGER = 2;
const FLOAT = 3;
const BIGINT = 4;
const TENSOR = 5;
const STRING = 6;
const LIST = 7;
const COMPLEX = 8;
/** No parameter accepts this tag, so C++ replies with what it expected instead. */
const UNSUPPORTED = 9;

const RETURNED = 0;
const BAD_ARGUMENT = 2;
/** Added to the status of a reply that outgrew the message, which has therefore moved. */
const MOVED = 4;

/** Deeper than any parameter's type; it stops a cyclic array. */
const MAX_NESTING = 4;

let slots: Float64Array = new Float64Array(0);
let position = 0;
let wrap: (handle: number) => Handle;

/** Says how to make a tensor from a handle. `Tensor` is built on this file, so it cannot be imported here. */
export function wrapHandlesWith(make: typeof wrap): void {
  wrap = make;
}

/** Views the message afresh: it moves when it grows, and growing the wasm memory detaches every view of it. */
function locateMessage({ module, memory }: Native, wanted: number): void {
  const address = module.reserveMessage(wanted);
  if (address === 0) throw new TensorweftError('OUT_OF_MEMORY', 'out of memory for the arguments of a call');
  slots = new Float64Array(memory.buffer, address, module.messageCapacity());
}

function put(tag: number, payload: number, runtime: Native, following = 0): void {
  if (position + 2 + following > slots.length) locateMessage(runtime, position + 2 + following);
  slots[position++] = tag;
  slots[position++] = payload;
}

function write(value: unknown, runtime: Native, caller: string, depth: number): void {
  if (value instanceof Handle) {
    if (value.handle < 0) {
      throw new TensorweftError(
        'DISPOSED',
        `${caller}: a tensor was used after it was disposed ${explainDisposal(value)}`,
      );
    }
    put(TENSOR, value.handle, runtime);
  } else if (typeof value === 'number') {
    put(Number.isSafeInteger(value) ? INTEGER : FLOAT, value, runtime);
  } else if (typeof value === 'boolean') {
    put(BOOL, Number(value), runtime);
  } else if (value === null) {
    put(NULL, 0, runtime);
  } else if (typeof value === 'string') {
    put(STRING, value.length, runtime, value.length);
    for (let i = 0; i < value.length; i++) slots[position++] = value.charCodeAt(i);
  } else if (Array.isArray(value) && depth < MAX_NESTING) {
    put(LIST, value.length, runtime);
    for (const item of value) write(item, runtime, caller, depth + 1);
  } else if (typeof value === 'bigint' && value === BigInt.asIntN(64, value)) {
    put(BIGINT, 0, runtime);
    new BigInt64Array(slots.buffer, slots.byteOffset + 8 * (position - 1), 1)[0] = value;
  } else if (value instanceof Complex) {
    put(COMPLEX, value.real, runtime, 1);
    slots[position++] = value.imag;
  } else {
    put(UNSUPPORTED, 0, runtime);
  }
}

function read(): unknown {
  const tag = slots[position++];
  const payload = slots[position++] as number;
  if (tag === TENSOR) return track(wrap(payload));
  if (tag === NULL) return null;
  if (tag === BOOL) return payload !== 0;
  if (tag === STRING) {
    let text = '';
    for (let i = 0; i < payload; i++) text += String.fromCharCode(slots[position++] as number);
    return text;
  }
  if (tag !== LIST) return payload;
  const list = [];
  for (let i = 0; i < payload; i++) list.push(read());
  return list;
}

let callbackError: { thrown: unknown } | undefined;

/** Wraps a function for C++ to call. If it throws, C++ gets false, and the outer call from JavaScript rethrows. */
export function callback(body: () => void): () => boolean {
  return () => {
    try {
      body();
      return true;
    } catch (thrown) {
      callbackError = { thrown };
      return false;
    }
  };
}

/** A C++ function, found by name on its first call. */
export class NativeFunction<Result = unknown> {
  private index = -1;

  /** Errors name `caller` and, for a bad argument, the entry of `parameterNames` at its position. */
  constructor(
    private readonly name: string,
    private readonly caller: string,
    private readonly parameterNames: readonly string[] = [],
  ) {}

  /** The function may write its result straight to `out`, and then returns another handle to that tensor. */
  call(args: readonly unknown[], caller = this.caller, out?: Handle): Result {
    const runtime = native(caller);
    if (this.index < 0) this.index = runtime.module.findFunction(this.name);
    if (args.includes('webgl')) runtime.prepareWebGl(caller);

    position = 0;
    for (let i = 0; i < args.length; i++) write(args[i], runtime, caller, 0);
    const status = runtime.module._call_function(this.index, position, out?.handle ?? -1);
    if (status >= MOVED || slots.length === 0) locateMessage(runtime, 0);
    position = 0;
    if (status % MOVED === RETURNED) return read() as Result;

    if (callbackError) {
      const { thrown } = callbackError;
      callbackError = undefined;
      throw thrown;
    }
    const [code, text] = [read() as string, read() as string];
    if (status % MOVED !== BAD_ARGUMENT) throw new TensorweftError(code as ErrorCode, `${caller}: ${text}`);
    const name = this.parameterNames[Number(code)] ?? 'an argument';
    throw new TensorweftError(
      'INVALID_ARGUMENT',
      `${caller}: ${name} is ${describe(args[Number(code)])}, but must be ${text}`,
    );
  }
}

/** Calls a C++ function whose arguments need no names or defaults. */
export function nativeFunction<Args extends unknown[], Result>(name: string, caller = name): (...args: Args) => Result {
  const target = new NativeFunction<Result>(name, caller);
  return (...args) => target.call(args);
}
