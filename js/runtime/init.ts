import createSingleThreaded from '#glue/single';
import createThreaded from '#glue/threads';
import * as ownPlatform from '#platform';
import { describe, TensorweftError } from '../errors.js';
import type { Platform } from '../platform/platform.js';
import type { GpuDevice } from '../webgpu/types.js';
import { type Binary, chooseBinary } from './binaries.js';
import { isPlainObject } from './lifetime.js';
import { type Native, native, setNative } from './native.js';
import { sendWarningsTo, warn } from './warnings.js';
import { prepareWebGl, useContext } from './webgl.js';
import { currentHost, openWebGpu } from './webgpu.js';
import { startWorkers } from './workers.js';

export interface InitOptions {
  /** Threads for the 'cpu' device, the caller's included. By default one for each core, up to 8. */
  threads?: number;
  /** The wasm binary: its bytes, its URL or path, or that of a folder with all four, ending in a slash. */
  wasm?: string | URL | ArrayBuffer | ArrayBufferView;
  /** A context for the 'webgl' device to take over, in place of one of its own. */
  gl?: WebGL2RenderingContext;
  /** Asks for the 'webgpu' device, or gives a `GPUDevice` for it to use. This option also works after an earlier `init`. */
  webgpu?: boolean | GpuDevice;
  /** Receives what would otherwise go to `console.warn`. */
  onWarning?: (message: string) => void;
}

export interface Info {
  /** The wasm binary in use. */
  binary: Binary;
  /** The threads that the 'cpu' device runs on. */
  threads: number;
  /** Why there are fewer threads than were wanted, if there are. */
  threadsLimitedBy: string | null;
  /** The adapter behind the 'webgpu' device, while there is one. A software adapter is slower than 'cpu'. */
  webgpu?: { adapter: string; isSoftware: boolean };
}

const DEFAULT_MAX_THREADS = 8;
const MAX_THREADS = 256;
const INITIAL_PAGES = 256;
const MAX_PAGES = 65536;

let starting: Promise<void> | undefined;
let binary: Binary;
let threadsLimitedBy: string | null = null;

async function compile(
  platform: Platform,
  wasm: NonNullable<InitOptions['wasm']>,
  choose: () => Binary,
): Promise<WebAssembly.Module> {
  const location = isLocation(wasm) ? String(wasm).replace(/\/$/, () => `/${choose()}.wasm`) : null;
  try {
    return await (location === null ? WebAssembly.compile(wasm as BufferSource) : platform.compileFile(location));
  } catch (cause) {
    const message = `init: could not load wasm from ${location ?? 'the bytes given'}: ${(cause as Error).message}`;
    throw new TensorweftError('LOAD_FAILED', message, { cause });
  }
}

/** A shared memory reserves its maximum at once, which phones may refuse. */
function createMemory(shared: boolean, maximum = MAX_PAGES): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared });
  } catch (cause) {
    if (maximum > 16 * INITIAL_PAGES) return createMemory(shared, maximum / 2);
    throw new TensorweftError('OUT_OF_MEMORY', 'init: could not reserve memory for WebAssembly', { cause });
  }
}

async function instantiate(compiled: WebAssembly.Module, threaded: boolean): Promise<Native> {
  const memory = createMemory(threaded);
  try {
    const module = await new Promise<Native['module']>((resolve, reject) => {
      (threaded ? createThreaded : createSingleThreaded)({
        wasmMemory: memory,
        instantiateWasm(imports, receive) {
          WebAssembly.instantiate(compiled, imports).then(receive).catch(reject);
        },
      }).then(resolve, reject);
    });
    return { module, memory, prepareWebGl };
  } catch (cause) {
    const message = `init: the wasm binary is not this version's, or cannot run here: ${(cause as Error).message}`;
    throw new TensorweftError('LOAD_FAILED', message, { cause });
  }
}

const isLocation = (wasm: unknown): boolean => typeof wasm === 'string' || 'href' in Object(wasm);

/** What each option must be. Objects are recognised by a member, because `instanceof` fails across realms. */
const RULES: Record<string, [expected: string, accepts: (value: unknown) => boolean]> = {
  threads: [
    `an integer from 1 to ${MAX_THREADS}`,
    (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= MAX_THREADS,
  ],
  wasm: ['bytes, a URL or a path', (value) => isLocation(value) || 'byteLength' in Object(value)],
  gl: ["a context from getContext('webgl2')", (value) => 'fenceSync' in Object(value)],
  webgpu: ['a boolean or a GPUDevice', (value) => typeof value === 'boolean' || 'createBuffer' in Object(value)],
  onWarning: ['a function', (value) => typeof value === 'function'],
};

function checkOptions(options: unknown): void {
  const refuse = (problem: string): never => {
    throw new TensorweftError('INVALID_ARGUMENT', `init: ${problem}`);
  };
  if (!isPlainObject(options)) refuse(`expected an object of options, but got ${describe(options)}`);
  for (const [name, value] of Object.entries(options as object)) {
    const rule = Object.hasOwn(RULES, name) ? RULES[name] : undefined;
    const [expected, accepts] =
      rule ?? refuse(`there is no option '${name}'; there are ${Object.keys(RULES).join(', ')}`);
    if (value != null && !accepts(value)) refuse(`${name} is ${describe(value)}, but must be ${expected}`);
  }
}

function reportFewerThreads(reason: string): void {
  threadsLimitedBy = reason;
  warn(`Tensorweft is using fewer threads than wanted: ${reason}`);
}

async function start(platform: Platform, { threads: asked, wasm: given, gl, onWarning }: InitOptions): Promise<void> {
  const threads = asked ?? Math.min(platform.coreCount(), DEFAULT_MAX_THREADS);
  sendWarningsTo(onWarning);

  const obstacle = platform.whyNoSharedMemory();
  const choose = () => chooseBinary(threads > 1, obstacle === null);
  const { wasm, reason } = given == null ? await platform.defaultBinary(choose) : { wasm: given };
  const compiled = await compile(platform, wasm, choose);
  const threaded = WebAssembly.Module.exports(compiled).some(({ name }) => name === 'serve_pool');
  const runtime = await instantiate(compiled, threaded);
  binary = `${runtime.module.usesRelaxedSimd() ? 'relaxed' : 'simd'}${threaded ? '-threads' : ''}`;

  if (threaded) threadsLimitedBy = await startWorkers(platform, runtime, compiled, threads, reportFewerThreads);
  else if (threads > 1) threadsLimitedBy = reason ?? obstacle ?? 'the wasm binary has no threads';
  // A page without isolation is ordinary, so that alone is worth a warning only if threads were asked for.
  if (threadsLimitedBy && (threaded || asked)) reportFewerThreads(threadsLimitedBy);
  if (gl) useContext(gl);
  setNative(runtime);
}

/** @internal Entries share one copy of this file, but each finds binaries in its own way. */
export async function initOn(platform: Platform, options: InitOptions = {}): Promise<void> {
  checkOptions(options);
  starting ??= start(platform, options).catch((error) => {
    starting = undefined;
    throw error;
  });
  await starting;
  if (options.webgpu) await openWebGpu(platform, options.webgpu);
}

/** Loads the library. Later calls wait for the first and ignore their options, except `webgpu`; after a failure, call it again. */
export function init(options?: InitOptions): Promise<void> {
  return initOn(ownPlatform, options);
}

/** How the library is running. */
export function info(): Info {
  const running = { threads: native('info').module.threadCount(), binary, threadsLimitedBy };
  const offer = currentHost()?.offer;
  return offer ? { ...running, webgpu: { adapter: offer.adapter, isSoftware: offer.isSoftware } } : running;
}
