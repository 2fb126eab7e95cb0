import type { Binary } from '../runtime/binaries.js';
import type { Connection } from '../webgpu/protocol.js';

/** What starting up needs from its surroundings. The bundler resolves '#platform' to a neighbour of this file. */
export interface Platform {
  coreCount(): number;
  whyNoSharedMemory(): string | null;
  /** The location or the bytes of the binary to use when `init` is given none, and why, if it is not the one chosen. */
  defaultBinary(choose: () => Binary): Promise<{ wasm: string | Uint8Array; reason?: string }>;
  compileFile(location: string): Promise<WebAssembly.Module>;
  /** Runs worker.ts on `argument`, in a new thread. `onError` hears if it fails to load, or crashes later. */
  startWorker(argument: unknown, onError: (error: unknown) => void): void;
  /** Opens a WebGPU device, where `navigator.gpu` is not the way to one. */
  connectGpu?(): Promise<Connection>;
}
