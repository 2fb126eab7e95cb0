/**
 * The options of `init` that choose one of the built binaries, in Node.js.
 * @param {string} binary `relaxed` or `simd`.
 */
export const binaryOptions = (binary, threads = 1) => ({
  threads,
  wasm: new URL(`../dist/wasm/${binary}${threads > 1 ? '-threads' : ''}.wasm`, import.meta.url),
});
