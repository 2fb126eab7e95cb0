// What passes between the library and whichever thread holds the GPUDevice.

/** One submit's worth of work. cpp/backend/webgpu/stream.h describes the instructions. */
export interface Batch {
  words: Uint32Array;
  /** The uniforms and the small uploads that instructions refer to. */
  data: Uint8Array;
}

/** Bytes for the start of a buffer, which are too many for a batch. They need no submit. */
export interface Upload {
  buffer: number;
  bytes: Uint8Array;
}

/** Why work or a read failed. */
export interface Fault {
  code: 'OUT_OF_MEMORY' | 'INTERNAL' | 'DEVICE_UNAVAILABLE' | 'UNSUPPORTED';
  message: string;
}

/** The answer to a read. It may have both bytes and a fault, which is the first since the read before. */
export interface Reply {
  /** The progress word, and then each range. */
  bytes?: Uint8Array;
  fault?: Fault;
  /** Ends the use of `bytes`, which may be a mapped buffer's. */
  release?: () => void;
}

/** What a device offers. */
export interface Offer {
  adapter: string;
  isSoftware: boolean;
  maxBindingBytes: number;
  maxStorageBuffers: number;
  maxSharedBytes: number;
  hasTimestamps: boolean;
}

/**
 * The way to a device. The arrays given lie in wasm memory, so they are valid only during the call. `ranges` has a
 * buffer, an offset and a size for each range to read after the batch. No method throws, and no promise rejects.
 */
export interface Connection {
  offer: Offer;
  /** Resolves with the reason, if the device is ever lost. */
  lost: Promise<string>;
  submit(batch: Batch): void;
  upload(upload: Upload): void;
  read(batch: Batch, ranges: Uint32Array): Promise<Reply>;
  readNow(batch: Batch, ranges: Uint32Array): Reply;
  /** Resolves when the pipelines that are compiling in the background are ready. */
  compiled(): Promise<void>;
}
