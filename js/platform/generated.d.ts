// Text that the bundler supplies.

/** worker.ts, compiled. As text, no user's bundler or coverage tool rewrites it to use helpers that a worker lacks. */
declare const WORKER_SOURCE: string;

/** dawn-worker.ts, bundled, likewise. */
declare const DAWN_WORKER_SOURCE: string;

declare module '#embedded' {
  /** The unthreaded SIMD binary. */
  const base64: string;
  export default base64;
}
