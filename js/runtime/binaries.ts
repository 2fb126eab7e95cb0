import { TensorweftError } from '../errors.js';

/** The four builds of the wasm core. */
export type Binary = 'simd' | 'relaxed' | 'simd-threads' | 'relaxed-threads';

/** Set by the bundler: a development build has only one. */
declare const BUILT_BINARIES: readonly Binary[];

/** A module of one function that applies f32x4.relaxed_madd. An engine without relaxed SIMD finds it invalid. */
const RELAXED_PROBE = Uint8Array.of(
  ...[0, 97, 115, 109, 1, 0, 0, 0],
  ...[1, 6, 1, 96, 1, 123, 1, 123],
  ...[3, 2, 1, 0],
  ...[10, 13, 1, 11, 0, 32, 0, 32, 0, 32, 0, 253, 133, 2, 11],
);

/** The fastest binary that this engine can run. */
export function chooseBinary(wantsThreads: boolean, canShareMemory: boolean): Binary {
  const preferred: Binary[] = wantsThreads
    ? ['relaxed-threads', 'simd-threads', 'relaxed', 'simd']
    : ['relaxed', 'simd', 'relaxed-threads', 'simd-threads'];
  const relaxed = WebAssembly.validate(RELAXED_PROBE);
  const binary = preferred.find(
    (name) =>
      BUILT_BINARIES.includes(name) &&
      (relaxed || name.startsWith('simd')) &&
      (canShareMemory || !name.endsWith('threads')),
  );
  if (binary) return binary;
  throw new TensorweftError(
    'LOAD_FAILED',
    `init: this build has only ${BUILT_BINARIES}, which cannot run here; use \`npm run build\``,
  );
}
