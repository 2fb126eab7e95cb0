// A worker is a second instance of the wasm module on the same memory. It runs kernels and nothing else, so it needs
// no glue code: only a stack.
type Start = { module: WebAssembly.Module; memory: WebAssembly.Memory; stack: number };

globalThis.onmessage = ({ data: { module, memory, stack } }: MessageEvent<Start>) => {
  const imports: WebAssembly.Imports = {};
  for (const { module: group, name, kind } of WebAssembly.Module.imports(module)) {
    const refuse = () => {
      throw new Error(`${name} is not for workers`);
    };
    imports[group] ??= {};
    imports[group][name] = kind === 'memory' ? memory : refuse;
  }
  const { exports } = new WebAssembly.Instance(module, imports);
  const calls = exports as Record<'_emscripten_stack_restore' | 'serve_pool', (stack: number) => void>;
  calls._emscripten_stack_restore(stack);
  calls.serve_pool(stack);
};
