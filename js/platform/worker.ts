// A worker is another instance of the wasm module on the same memory. It runs kernels and nothing else, so it needs
// no glue code: only a stack. cpp/backend/cpu/thread_pool.h describes the two calls to the pool.
type Start = { module: WebAssembly.Module; memory: WebAssembly.Memory; stack: number };
/** Each takes the top of the worker's stack, which is also where its state starts. */
type Exports = Record<'_emscripten_stack_restore' | 'serve_pool' | 'leave_pool', (stack: number) => number>;

globalThis.onmessage = ({ data: { module, memory, stack } }: MessageEvent<Start>) => {
  const imports: WebAssembly.Imports = {};
  for (const { module: group, name, kind } of WebAssembly.Module.imports(module)) {
    const refuse = () => {
      throw new Error(`${name} is not for workers`);
    };
    imports[group] ??= {};
    imports[group][name] = kind === 'memory' ? memory : refuse;
  }

  let calls: Exports | undefined;
  try {
    do {
      calls = new WebAssembly.Instance(module, imports).exports as Exports;
      calls._emscripten_stack_restore(stack);
    } while (calls.serve_pool(stack));
  } finally {
    // After a trap the main thread is spinning on this worker's task, and so would never get an error event.
    calls?._emscripten_stack_restore(stack);
    calls?.leave_pool(stack);
  }
};
