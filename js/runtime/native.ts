import { TensorweftError } from '../errors.js';

/** What bindings/module.cpp exports. */
export interface NativeModule {
  findFunction(name: string): number;
  _call_function(index: number, length: number, out: number): number;
  _release_handle(handle: number): void;
  reserveMessage(slots: number): number;
  messageCapacity(): number;
  allocateWorker(): number;
  liveBytes(): number;
  abandonContext(): void;
  installWebGpu(host: object): void;
  abandonWebGpu(): void;
  flushWebGpu(): void;
  restWebGpu(): void;
  threadCount(): number;
  usesRelaxedSimd(): boolean;
  setNextCallback(callback: () => boolean): void;
  GL: {
    registerContext(gl: WebGL2RenderingContext, attributes: { majorVersion: number }): number;
    makeContextCurrent(id: number): boolean;
  };
}

export interface Native {
  module: NativeModule;
  memory: WebAssembly.Memory;
  /** Called before any call that names the 'webgl' device. */
  prepareWebGl(caller: string): void;
}

let loaded: Native | undefined;

export function setNative(native: Native): void {
  loaded = native;
}

/** The loaded wasm module. `caller` is named if there is none yet. */
export function native(caller: string): Native {
  if (!loaded) throw new TensorweftError('NOT_INITIALIZED', `${caller}: call \`await tw.init()\` first`);
  return loaded;
}
