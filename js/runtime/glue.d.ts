// Emscripten's generated JavaScript, which the bundler finds in the build folder.
declare module '#glue/*' {
  export default function create(options: {
    wasmMemory: WebAssembly.Memory;
    instantiateWasm(imports: WebAssembly.Imports, receive: (instance: WebAssembly.Instance) => void): void;
  }): Promise<import('./native.js').NativeModule>;
}
